"""A table's weights as sparse rows, one for each term, which is how both layouts are taken apart
and put together."""

import numpy as np

from dragpush.jit.arrays import Floats, Ids, Integers, unsigned
from dragpush.jit.intrinsics import prefetch
from dragpush.jit.kernel import kernel
from dragpush.sparse.rows import (
    Rows,
    concatenate,
    owners_of,
    row_at,
    rows_with_room,
    take_rows,
    trimmed,
)
from dragpush.sparse.table import DenseTable, SparseTable, Table, set_weight, weights_of, zero_table

_LOOKAHEAD = 8  # terms


def entries_of(table: Table, terms: Integers | None = None) -> Rows:
    """A sparse row of labels and non-zero weights for each of those terms, or for all."""
    if isinstance(table, SparseTable):
        return table.entries if terms is None else take_rows(table.entries, terms)
    terms = np.arange(table.terms) if terms is None else terms
    entries = rows_with_room(len(terms), len(terms) * table.labels + 1)
    _list_entries(table, terms, entries)
    return trimmed(entries)


def dense_table(entries: Rows, labels: int) -> DenseTable:
    """A dense table from a sparse row of weights for each term."""
    table = zero_table(len(entries.offsets) - 1, labels)
    _fill(entries, table)
    return table


def table_from(entries: Rows, labels: int, sparse: bool) -> Table:
    """A table in either layout from a sparse row of weights for each term."""
    if sparse:
        return SparseTable(entries, len(entries.offsets) - 1, labels)
    return dense_table(entries, labels)


def enlarged(table: Table, new_ids: Integers, terms: int, labels: int) -> Table:
    """A copy with more terms and labels, all zero. The old terms' `new_ids` ascend."""
    if isinstance(table, DenseTable):
        larger = zero_table(terms, labels)
        larger.matrix[new_ids, : table.labels] = table.matrix
        return larger
    sizes = np.zeros(terms + 1, np.int64)
    sizes[new_ids + 1] = np.diff(table.entries.offsets)
    return SparseTable(table.entries._replace(offsets=np.cumsum(sizes)), terms, labels)


def dense_rows(table: Table, terms: Integers) -> DenseTable:
    """A copy of those terms' weights."""
    if isinstance(table, SparseTable):
        return dense_table(take_rows(table.entries, terms), table.labels)
    rows = zero_table(len(terms), table.labels)
    table.padded.take(terms, axis=0, out=rows.padded, mode="clip")  # which needs no buffer
    return rows


def weights_for(table: Table, terms: Ids, label: int) -> Floats:
    """One label's weights for those terms."""
    if isinstance(table, DenseTable):
        return np.asarray(table.padded[terms, label])
    entries = take_rows(table.entries, terms.astype(np.int64))
    own = entries.values * (entries.terms == label)
    return np.bincount(owners_of(entries), own, len(terms)).astype(np.float32)


def with_rows(table: Table, terms: Integers, rows: DenseTable) -> Table:
    """The table with new weights for those terms. A dense one is changed in place."""
    if isinstance(table, DenseTable):
        table.matrix[terms] = rows.matrix
        return table
    sources = np.arange(table.terms)
    sources[terms] = table.terms + np.arange(len(terms))
    entries = take_rows(concatenate([table.entries, entries_of(rows)]), sources)
    return table._replace(entries=entries)


@kernel
def _list_entries(table: DenseTable, terms: Integers, out: Rows) -> None:
    count = 0
    for place in range(len(terms)):
        coming = terms[min(place + _LOOKAHEAD, len(terms) - 1)] * table.width
        prefetch(table.cells, coming)
        prefetch(table.cells, coming + table.labels - 1)
        weights = weights_of(table, terms[place])
        for label in range(table.labels):
            out.terms[unsigned(count)], out.values[unsigned(count)] = label, weights[label]
            count += weights[label] != 0
        out.offsets[place + 1] = count


@kernel
def _fill(entries: Rows, table: DenseTable) -> None:
    for term in range(table.terms):
        labels, weights = row_at(entries, term)
        for i in range(len(labels)):
            set_weight(table, term, labels[i], weights[i])
