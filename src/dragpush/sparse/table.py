"""The term × label weight table, in two layouts.

Kernels score either through `score_row`, which Numba resolves by the table's class. Learners change
dense tables; a sparse one is only read.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import DTypeLike, NDArray

from dragpush.errors import DragpushError
from dragpush.jit.arrays import Doubles, Floats, Integers, double, signed, unsigned
from dragpush.jit.intrinsics import weighted_sum
from dragpush.jit.kernel import INLINE_OPTIONS, inline, kernel, view
from dragpush.sparse.rows import Row, Rows, row_at

MAX_TABLE_BYTES = 8 * 2**30
# Scoring works on whole vectors, so it reads past a row of weights and writes past the scores.
SLACK = 16
_LINE = 16  # weights in a cache line


class DenseTable(NamedTuple):
    """A weight for every term and label. One term's weights lie side by side."""

    cells: Floats  # terms × width, flat, then SLACK zeros
    terms: int
    labels: int
    width: int  # the labels and any padding

    @property
    def matrix(self) -> Floats:
        """A terms × labels view."""
        return self.padded[:, : self.labels]

    @property
    def padded(self) -> Floats:
        """A terms × width view, with the padding."""
        return self.cells[:-SLACK].reshape(self.terms, self.width)


class SparseTable(NamedTuple):
    """Only the non-zero weights: for thousands of labels, of which each term has a few."""

    entries: Rows  # a row for each term, of labels and their weights
    terms: int
    labels: int


Table = DenseTable | SparseTable


class Linear(NamedTuple):
    """What every method learns: a label's score is its weights · the document + its bias."""

    table: Table
    bias: Floats


def zero_table(terms: int, labels: int, dtype: DTypeLike = np.float32) -> DenseTable:
    """A dense table of zeros. Refuses one that would be too large."""
    size = 4 * terms * labels
    if size > MAX_TABLE_BYTES:
        raise DragpushError(
            f"{terms:,} terms × {labels:,} labels need {size / 2**30:,.1f} GiB of weights, and the "
            f"limit is {MAX_TABLE_BYTES // 2**30} GiB. Keep fewer terms with max_features or "
            "min_df, or use the default method, whose table can be sparse."
        )
    # Rows that start on cache lines score a quarter faster, which is worth a little padding.
    padded = -(-labels // _LINE) * _LINE
    width = padded if padded <= 1.15 * labels else labels
    cells = np.zeros(terms * width + SLACK + _LINE, dtype)
    start = -cells.ctypes.data % 64 // cells.itemsize
    return DenseTable(cells[start : start + terms * width + SLACK], terms, labels, width)


def table_of(matrix: NDArray[Any]) -> DenseTable:
    """A copy of a terms × labels matrix."""
    table = zero_table(*matrix.shape)
    table.matrix[:] = matrix
    return table


def first_half_less_second(table: DenseTable) -> DenseTable:
    """A table of half the columns: column k less column k + labels / 2."""
    result = zero_table(table.terms, table.labels // 2)
    np.subtract(table.matrix[:, : result.labels], table.matrix[:, result.labels :], result.matrix)
    return result


def score_row(table: Table, row: Row, scores: Floats) -> None:
    """scores[k] = row · weights of label k. `scores` has SLACK spare places at its end."""
    raise NotImplementedError("only kernels can call this")


@inline
def get_weight(table: DenseTable, term: int, label: int) -> Any:
    """One term's weight for one label."""
    return table.cells[unsigned(term * table.width + label)]


@inline
def set_weight(table: DenseTable, term: int, label: int, weight: float) -> None:
    """Replace one term's weight for one label."""
    table.cells[unsigned(term * table.width + label)] = weight


@view
def weights_of(table: DenseTable, term: int) -> Floats:
    """The term's weight for each label, and the cells after them."""
    return table.cells[unsigned(term * table.width) :]


@inline
def add_row(table: DenseTable, label: int, row: Row, factor: float) -> None:
    """Add factor · row to one label's weights."""
    for i in range(len(row.terms)):
        term = row.terms[i]
        set_weight(table, term, label, get_weight(table, term, label) + factor * row.values[i])


@inline
def score_with_bias(linear: Linear, row: Row, scores: Floats) -> None:
    """scores[k] = row · weights of label k + its bias. `scores` has SLACK spare places."""
    score_row(linear.table, row, scores)
    for label in range(len(linear.bias)):
        scores[label] += linear.bias[label]


_sum_8, _sum_16, _sum_32, _sum_64 = map(weighted_sum, (8, 16, 32, 64))


@overload(score_row, jit_options=INLINE_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _scorer_for(table: Any, *others: Any) -> Any:
    return _score_dense if table.instance_class is DenseTable else _score_sparse


def _score_dense(table: DenseTable, row: Row, scores: Floats) -> None:
    first = 0
    while table.labels - first > 48:
        _sum_64(table.cells, table.width, first, row.terms, row.values, scores)
        first += 64
    while table.labels - first > 16:
        _sum_32(table.cells, table.width, first, row.terms, row.values, scores)
        first += 32
    if table.labels - first > 8:
        _sum_16(table.cells, table.width, first, row.terms, row.values, scores)
    elif table.labels > first:
        _sum_8(table.cells, table.width, first, row.terms, row.values, scores)


def _score_sparse(table: SparseTable, row: Row, scores: Floats) -> None:
    for label in range(table.labels):
        scores[label] = 0
    for i in range(len(row.terms)):
        labels, weights = row_at(table.entries, signed(row.terms[i]))
        value = row.values[i]
        for j in range(len(labels)):
            scores[labels[j]] += value * weights[j]


def squared_norms(table: DenseTable) -> Doubles:
    """For each label, the sum of its squared weights."""
    squares = np.zeros(table.labels)
    _add_squares(table, squares)
    return squares


@kernel
def _add_squares(table: DenseTable, squares: Doubles) -> None:
    for term in range(table.terms):
        weights = weights_of(table, term)
        for label in range(table.labels):
            squares[label] += double(weights[label]) * weights[label]


def scale_labels(table: DenseTable, factors: Doubles) -> None:
    """Multiply each label's weights by its factor, in place."""
    _scale(table, factors.astype(np.float32))


@kernel
def _scale(table: DenseTable, factors: Floats) -> None:
    for term in range(table.terms):
        weights = weights_of(table, term)
        for label in range(table.labels):
            weights[label] *= factors[label]


@kernel
def place_columns(part: DenseTable, labels: Integers, whole: DenseTable) -> None:
    """Copy column i of `part` into column labels[i] of `whole`."""
    for term in range(part.terms):
        for column in range(part.labels):
            set_weight(whole, term, labels[column], get_weight(part, term, column))
