"""Learning a sparse table for thousands of labels.

Each label is learned against the rest. A document far from a label would never move its weights,
so a group of labels meets only its own documents, those whose centroid scores put one of its labels
on their shortlist, and a few others. On just the terms of its own documents, the ordinary
learner has a small table.
"""

from collections.abc import Iterator
from functools import partial
from itertools import starmap
from typing import cast

import numpy as np

from dragpush.execution.partitions import Partitions
from dragpush.execution.progress import listening, tracked
from dragpush.execution.spill import Spill, store
from dragpush.execution.threads import map_in_order
from dragpush.features.class_statistics import ClassSummer
from dragpush.fitting.passes import Blocks, Fitted, fit_together, threads_for
from dragpush.jit.arrays import Flags, Floats, Ids, Integers, single
from dragpush.jit.kernel import kernel
from dragpush.learners.learner import Task
from dragpush.options import Options
from dragpush.sparse.entries import entries_of
from dragpush.sparse.id_lists import IdLists, join_lists, lists_of_sizes
from dragpush.sparse.operations import transposed
from dragpush.sparse.ranking import largest_in_each, positions_of_largest
from dragpush.sparse.renumbering import copy_translated, new_ids_for, translated_rows
from dragpush.sparse.rounding import Grid, round_weights
from dragpush.sparse.rows import (
    Rows,
    concatenate,
    owners_of,
    row_at,
    rows_between,
    rows_with_room,
    take_rows,
    terms_in,
    trimmed,
)
from dragpush.sparse.table import DenseTable, Linear, SparseTable, score_row

_GROUP = 16  # labels
_SHORTLIST = 24
_COST_OF_ONE_LABEL = 8  # times the cost: a label alone must do what it would share with its rival
_TERMS_PER_LABEL = 128
_LABELS_PER_TERM = 32  # with the above, what is kept of the centroids to make shortlists
_OTHERS = 256  # documents for each group, which show it what the rest is like
_DOCUMENTS_PER_TASK = 4096


def fit_sparse(
    blocks: Blocks, task: Task, options: Options, held_out: Flags | None, resume: bool, grid: Grid
) -> Fitted:
    """Learn a sparse table, a few labels at a time, and score the held-out documents."""
    if not task.against_rest:
        options = options.with_cost_times(_COST_OF_ONE_LABEL)
    documents = len(blocks.weights)
    held = np.zeros(documents, bool) if held_out is None else held_out
    count = -(-task.labels // _GROUP)
    own, near = (
        lists._replace(ids=lists.ids // _GROUP).inverted(count)
        for lists in (blocks.labels, _shortlists(blocks, task, ~held, options))
    )

    most_entries = options.budget.sparse_entries

    def learn(group: int) -> tuple[Rows, Floats, Floats]:
        """A row of weights for each label of the group, the biases and the held-out scores."""
        met = np.zeros(documents, bool)
        met[np.random.default_rng([options.seed, group]).integers(documents, size=_OTHERS)] = True
        members, rivals = (lists.part(slice(group, group + 1)).ids for lists in (own, near))
        met[members] = met[rivals] = True
        chosen = np.flatnonzero(met | held)  # the held-out ones, if only to be scored
        own_rows = starmap(take_rows, _by_block(blocks.rows, members.astype(np.int64)))
        terms = terms_in(own_rows, task.terms)
        rows = _gathered(blocks.rows, chosen, new_ids_for(terms, task.terms), most_entries)
        part = Blocks(rows, blocks.labels.take(chosen), blocks.weights[chosen] * met[chosen])
        first = group * _GROUP
        emphasis = task.label_weights[first : first + _GROUP]
        with listening(None):
            smaller = Task(len(terms), len(emphasis), True, emphasis, first)
            (table, bias), scores = fit_together(part, smaller, options, held[chosen], resume)
        bias += round_weights(cast(DenseTable, table), grid.take(terms))
        weights = translated_rows(transposed([entries_of(table)], table.labels), terms)
        return weights, bias, scores

    learned = map_in_order(learn, range(count), threads_for(blocks, task, options))
    weights, biases, scores = map(list, zip(*tracked("Learning", learned, count), strict=True))
    table = SparseTable(transposed(weights, task.terms), task.terms, task.labels)
    return Fitted(Linear(table, np.concatenate(biases)), np.hstack(scores))


def _shortlists(blocks: Blocks, task: Task, included: Flags, options: Options) -> IdLists:
    summing = ClassSummer(task.labels, task.terms, False, options.budget.sparse_entries)
    labels = blocks.labels.filtered(included[blocks.labels.owners])
    sums = largest_in_each(
        summing.over(lambda rows: rows, blocks.rows, labels).rows, _TERMS_PER_LABEL
    )
    owners = owners_of(sums)
    sums.values[:] /= np.sqrt(np.bincount(owners, np.square(sums.values)))[owners]
    strongest = largest_in_each(transposed([sums], task.terms), _LABELS_PER_TERM)
    choose = partial(best_labels, SparseTable(strongest, task.terms, task.labels), _SHORTLIST)
    parts = (
        rows_between(rows, start, start + _DOCUMENTS_PER_TASK)
        for rows in blocks.rows
        for start in range(0, len(rows.offsets) - 1, _DOCUMENTS_PER_TASK)
    )
    total = sum(-(-size // _DOCUMENTS_PER_TASK) for size in blocks.rows.sizes)
    chosen = map_in_order(choose, parts, options.threads, ahead=1)
    return join_lists(list(tracked("Finding rivals", chosen, total)))


def _by_block(partitions: Partitions[Rows], chosen: Integers) -> Iterator[tuple[Rows, Integers]]:
    for place, span in enumerate(partitions.spans):
        start, stop = np.searchsorted(chosen, (span.start, span.stop))
        if start < stop:
            yield partitions.get(place), chosen[start:stop] - span.start


def _gathered(
    partitions: Partitions[Rows], chosen: Integers, new_ids: Ids, most_entries: int
) -> Partitions[Rows]:
    """The chosen rows over fewer terms, in as few blocks as fit in memory."""
    kept: Spill[Rows] | dict[int, Rows] = {}
    sizes, pending, left = list[int](), list[Rows](), len(chosen)
    for rows, own in _by_block(partitions, chosen):
        room = int((rows.offsets[own + 1] - rows.offsets[own]).sum()) + 1
        out = rows_with_room(len(own), room)
        copy_translated(rows, own, new_ids, out)
        pending.append(trimmed(out))
        left -= len(own)
        if not left or sum(len(part.terms) for part in pending) > most_entries // 2:
            kept = kept if sizes else store(on_disk=left > 0)
            kept[len(sizes)] = block = concatenate(pending) if len(pending) > 1 else pending[0]
            pending.clear()
            sizes.append(len(block.offsets) - 1)
    return Partitions(kept.__getitem__, sizes, on_disk=len(sizes) > 1)


def best_labels(table: SparseTable, most: int, rows: Rows) -> IdLists:
    """For each row, up to `most` labels with the best scores above zero."""
    documents = len(rows.offsets) - 1
    labels, counts = np.empty((documents, most), np.uint32), np.empty(documents, np.uint32)
    _choose(table, rows, np.empty(table.labels, np.float32), labels, counts)
    return lists_of_sizes(counts.astype(np.int64), labels[np.arange(most) < counts[:, None]])


@kernel
def _choose(table: SparseTable, rows: Rows, scores: Floats, labels: Ids, counts: Ids) -> None:
    for index in range(len(counts)):
        score_row(table, row_at(rows, index), scores)
        counts[index] = positions_of_largest(scores, labels[index], single(0))
