"""Documents as sparse rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import Floats, Ids, Integers, unsigned
from dragpush.runtime.intrinsics import prefetch
from dragpush.runtime.kernel import inline


class Row(NamedTuple):
    terms: Ids
    values: Floats


class Rows(NamedTuple):
    """Compressed sparse rows: row i is terms[offsets[i] : offsets[i + 1]], in no set order."""

    offsets: Integers
    terms: Ids
    values: Floats


@inline
def row_at(rows: Rows, index: int) -> Row:
    start, stop = unsigned(rows.offsets[index]), unsigned(rows.offsets[index + 1])
    return Row(rows.terms[start:stop], rows.values[start:stop])


@inline
def prefetch_row(rows: Rows, index: int) -> None:
    """For shuffled visits, which the processor cannot foresee."""
    for position in range(rows.offsets[index], rows.offsets[index + 1], 16):
        prefetch(rows.terms, position)
        prefetch(rows.values, position)


def concatenate(parts: Sequence[Rows]) -> Rows:
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Rows(
        np.cumsum(lengths),
        np.concatenate([part.terms for part in parts]),
        np.concatenate([part.values for part in parts]),
    )
