"""Rows to columns, with no copy but the result: SciPy's way takes three times the memory."""

import numpy as np

from dragpush.runtime.arrays import Integers, unsigned
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import Rows, frequencies_in, row_at


def transposed(parts: list[Rows], columns: int) -> Rows:
    """Of the parts' rows, one after another."""
    offsets = np.append(0, np.cumsum(frequencies_in(parts, columns), dtype=np.int64))
    result = Rows(offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.float32))
    first, free = 0, offsets.copy()
    for part in parts:
        _place(part, first, free, result)
        first += len(part.offsets) - 1
    return result


@kernel
def _place(rows: Rows, first: int, free: Integers, out: Rows) -> None:
    for index in range(len(rows.offsets) - 1):
        columns, values = row_at(rows, index)
        for i in range(len(columns)):
            place = unsigned(free[columns[i]])
            out.terms[place], out.values[place] = first + index, values[i]
            free[columns[i]] += 1
