"""Giving the terms of rows new ids. A term whose new id is NO_ID is dropped."""

import numpy as np

from dragpush.jit.arrays import NO_ID, Ids, Integers, unsigned
from dragpush.jit.kernel import kernel
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.rows import Rows, trimmed, visit


def translated(words: IdLists, new_ids: Ids) -> IdLists:
    """Replace each word by new_ids[word] in place, and drop those that become NO_ID."""
    return IdLists(*translated_rows(Rows(*words, np.zeros(0, np.float32)), new_ids)[:2])


def translated_rows(rows: Rows, new_ids: Ids) -> Rows:
    """Replace each term by new_ids[term] in place, and drop those that become NO_ID."""
    _translate(rows, new_ids)
    return trimmed(rows)


@kernel
def _translate(rows: Rows, new_ids: Ids) -> None:
    start = kept = 0
    for row in range(1, len(rows.offsets)):
        for position in range(start, rows.offsets[row]):
            term = rows.terms[unsigned(kept)] = new_ids[rows.terms[unsigned(position)]]
            if len(rows.values):
                rows.values[unsigned(kept)] = rows.values[unsigned(position)]
            kept += term != NO_ID
        start, rows.offsets[row] = rows.offsets[row], kept


@kernel
def copy_translated(rows: Rows, chosen: Integers, new_ids: Ids, out: Rows) -> None:
    """The chosen rows with new ids, without the terms of NO_ID. `out` has one place to spare."""
    count = 0
    for turn in range(len(chosen)):
        terms, values = visit(rows, chosen, turn)
        for i in range(len(terms)):
            term = out.terms[unsigned(count)] = new_ids[terms[i]]
            out.values[unsigned(count)] = values[i]
            count += term != NO_ID
        out.offsets[turn + 1] = count


def new_ids_for(kept: Ids, count: int) -> Ids:
    """For each of `count` old ids, its place in `kept`, or NO_ID."""
    new_ids = np.full(count, NO_ID, np.uint32)
    new_ids[kept] = np.arange(len(kept))
    return new_ids
