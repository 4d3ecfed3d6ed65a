"""Learning a sparse table for thousands of labels.

Each label is learned against the rest. A document far from a label would never move its weights,
so a group of labels meets only its own documents, those whose centroid scores put one of its labels
on their shortlist, and a few others. On just their terms, the ordinary learner has a small table.
"""

from functools import partial
from typing import NamedTuple, cast

import numpy as np

from dragpush.decision.rivals import best_labels
from dragpush.features.class_totals import Summing
from dragpush.features.counting import renumber, translate
from dragpush.fitting.blocks import Blocks
from dragpush.fitting.passes import COLUMNS_PER_GROUP, Fitted, fit_together, threads_for
from dragpush.learners.learner import Task
from dragpush.options import Options
from dragpush.runtime.arrays import NO_ID, Flags, Floats, Ids, Integers
from dragpush.runtime.entries import entries_of
from dragpush.runtime.id_lists import IdLists, join_lists
from dragpush.runtime.matrices import transposed
from dragpush.runtime.progress import listening, tracked
from dragpush.runtime.ranking import largest_in_each
from dragpush.runtime.rounding import Grid, round_weights
from dragpush.runtime.rows import Rows, concatenate, owners_of, take_rows
from dragpush.runtime.shards import Shelf
from dragpush.runtime.spill import Spill, store
from dragpush.runtime.table import DenseTable, Linear, SparseTable
from dragpush.runtime.threads import map_in_order

_SHORTLIST = 24
_LABELS_PER_TERM = 32  # of the centroids, for making shortlists
_OTHERS = 256  # documents for each group, which show it what the rest is like
_DOCUMENTS_PER_TASK = 4096


class _Group(NamedTuple):
    weights: Rows  # a row for each label
    bias: Floats
    held_out_scores: Floats


def fit_sparse(
    blocks: Blocks, task: Task, options: Options, held_out: Flags | None, resume: bool, grid: Grid
) -> Fitted:
    documents = len(blocks.weights)
    held = np.zeros(documents, bool) if held_out is None else held_out
    count = -(-task.labels // COLUMNS_PER_GROUP)
    own, near = (
        lists._replace(ids=lists.ids // COLUMNS_PER_GROUP).inverted(count)
        for lists in (blocks.labels, _shortlists(blocks, task, ~held, options))
    )

    def learn(group: int) -> _Group:
        met = np.zeros(documents, bool)
        met[np.random.default_rng([options.seed, group]).integers(documents, size=_OTHERS)] = True
        for lists in (own, near):
            met[lists.part(slice(group, group + 1)).ids] = True
        chosen = np.flatnonzero(met | held)  # the held-out ones, if only to be scored
        rows, terms = _gathered(blocks.rows, chosen, task.terms, options.budget.sparse_entries)
        part = Blocks(rows, blocks.labels.take(chosen), blocks.weights[chosen] * met[chosen])
        first = group * COLUMNS_PER_GROUP
        emphasis = task.label_weights[first : first + COLUMNS_PER_GROUP]
        with listening(None):
            smaller = Task(len(terms), len(emphasis), True, emphasis, first)
            (table, bias), scores = fit_together(part, smaller, options, held[chosen], resume)
        bias += round_weights(cast(DenseTable, table), grid.take(terms))
        weights = transposed(entries_of(table), table.labels)
        translate(weights.terms, terms)
        return _Group(weights, bias, scores)

    learned = map_in_order(learn, range(count), threads_for(blocks, options))
    weights, biases, scores = zip(*tracked("Learning", learned, count), strict=True)
    by_label = concatenate(weights)
    del weights
    table = SparseTable(transposed(by_label, task.terms), task.terms, task.labels)
    return Fitted(Linear(table, np.concatenate(biases)), np.hstack(scores))


def _shortlists(blocks: Blocks, task: Task, included: Flags, options: Options) -> IdLists:
    summing = Summing(task.labels, task.terms, False, options.budget.sparse_entries)
    labels = blocks.labels.filtered(included[blocks.labels.owners])
    sums = summing.over(lambda rows: rows, blocks.rows, labels).rows
    owners = owners_of(sums)
    sums.values[:] /= np.sqrt(np.bincount(owners, np.square(sums.values)))[owners]
    strongest = largest_in_each(transposed(sums, task.terms), _LABELS_PER_TERM)
    choose = partial(best_labels, SparseTable(strongest, task.terms, task.labels), _SHORTLIST)
    parts = (
        rows._replace(offsets=rows.offsets[start : start + _DOCUMENTS_PER_TASK + 1])
        for rows in blocks.rows
        for start in range(0, len(rows.offsets) - 1, _DOCUMENTS_PER_TASK)
    )
    total = sum(-(-size // _DOCUMENTS_PER_TASK) for size in blocks.rows.sizes)
    chosen = map_in_order(choose, parts, options.threads, ahead=1)
    return join_lists(list(tracked("Finding rivals", chosen, total)))


def _gathered(
    shelf: Shelf[Rows], chosen: Integers, terms: int, most_entries: int
) -> tuple[Shelf[Rows], Ids]:
    """The chosen rows over only their own terms, in as few blocks as fit; and those terms."""
    new_ids, old_ids = np.full(terms, NO_ID, np.uint32), np.empty(terms + 1, np.uint32)
    kept: Spill[Rows] | dict[int, Rows] = {}
    count, sizes, pending = 0, list[int](), list[Rows]()
    for place, span in enumerate(shelf.spans):
        start, stop = np.searchsorted(chosen, (span.start, span.stop))
        pending.append(take_rows(shelf.get(place), chosen[start:stop] - span.start))
        count = renumber(pending[-1].terms, new_ids, old_ids, count)
        last = place == len(shelf) - 1
        if last or sum(len(rows.terms) for rows in pending) > most_entries // 2:
            kept = kept if sizes else store(on_disk=not last)
            kept[len(sizes)] = block = concatenate(pending) if len(pending) > 1 else pending[0]
            sizes.append(len(block.offsets) - 1)
            pending = []
    return Shelf(kept.__getitem__, sizes, on_disk=len(sizes) > 1), old_ids[:count]
