"""Sparse rows, added up and transposed. SciPy's ways take up to three times the memory."""

import numpy as np
from numpy.typing import DTypeLike

from dragpush.jit.arrays import Doubles, Floats, Integers, single, unsigned
from dragpush.jit.kernel import inline, kernel
from dragpush.sparse.rows import Row, Rows, frequencies_in, row_at, rows_with_room, trimmed, visit


def mixed(
    mix: Rows, rows: Rows, terms: int, dtype: DTypeLike = np.float64, presence: bool = False
) -> Rows:
    """The matrix product mix · rows, summed in `dtype`. With `presence`, `rows` is all ones."""
    count, members = len(mix.offsets) - 1, mix.terms.astype(np.int64)
    room = min(int((rows.offsets[members + 1] - rows.offsets[members]).sum()), terms * count)
    sums = rows_with_room(count, room + 1)
    _mix(mix, members, rows, presence, np.full(terms, np.nan, dtype), sums)
    return trimmed(sums)


def blended(
    left: Rows, left_factors: Doubles, right: Rows, right_factors: Doubles, terms: int
) -> Rows:
    """Row i is left_factors[i] · left's row i + right_factors[i] · right's."""
    sums = rows_with_room(len(left_factors), len(left.terms) + len(right.terms) + 1)
    _blend(left, left_factors, right, right_factors, np.full(terms, np.nan), sums)
    return trimmed(sums)


@kernel
def _mix(
    mix: Rows, members: Integers, rows: Rows, presence: bool, tally: Floats, sums: Rows
) -> None:
    found = 0
    for index in range(len(mix.offsets) - 1):
        for turn in range(mix.offsets[index], mix.offsets[index + 1]):
            found = _add(visit(rows, members, turn), mix.values[turn], presence, tally, sums, found)
        _close(sums, index, found, tally)


@kernel
def _blend(
    left: Rows,
    left_factors: Doubles,
    right: Rows,
    right_factors: Doubles,
    tally: Doubles,
    sums: Rows,
) -> None:
    found = 0
    for index in range(len(left_factors)):
        for rows, factor in ((left, left_factors[index]), (right, right_factors[index])):
            if factor:
                found = _add(row_at(rows, index), factor, False, tally, sums, found)
        _close(sums, index, found, tally)


@inline
def _add(
    row: Row, factor: float, presence: bool, tally: Floats | Doubles, sums: Rows, found: int
) -> int:
    """`tally` is NaN for a term that the sum does not have yet, since values can cancel to 0."""
    for i in range(len(row.terms)):
        term = sums.terms[unsigned(found)] = row.terms[i]
        new = np.isnan(tally[term])
        value = single(1) if presence else row.values[i]
        tally[term] = (single(0) if new else tally[term]) + factor * value
        found += new
    return found


@inline
def _close(sums: Rows, index: int, found: int, tally: Floats | Doubles) -> None:
    sums.offsets[index + 1] = found
    terms, values = row_at(sums, index)
    for i in range(len(terms)):
        values[i], tally[terms[i]] = tally[terms[i]], np.nan


def transposed(parts: list[Rows], columns: int) -> Rows:
    """The transpose of the matrix that the parts' rows make when stacked."""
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
