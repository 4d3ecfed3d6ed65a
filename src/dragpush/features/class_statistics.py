"""How each term's documents spread over the labels."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dragpush.execution.partitions import Partitions, merge_as_they_come
from dragpush.jit.arrays import Doubles, Flags, Floats, Integers
from dragpush.jit.kernel import kernel
from dragpush.sparse.id_lists import IdLists, lists_of_pairs
from dragpush.sparse.operations import mixed
from dragpush.sparse.rows import Rows, concatenate

_SMOOTHING = 0.2  # of a document, shared among the labels
_ENTRIES_PER_PART = 2**16


def unevenness(counts: Rows, sizes: Integers, terms: int) -> Floats:
    """How much each term keeps to a few classes, from 0 to 1. `counts` has a row for each class.

    It is H = 1 − entropy / ln K of the term's counts, with every class scaled to the mean size.
    A term that the counts lack gets the H of one that was seen once, in a class of that size.
    """
    classes = max(len(sizes), 2)
    prior = _SMOOTHING / classes
    # Labels that never meet the term each add the same, so only the others need visiting.
    sums = np.zeros((terms, 2), np.float32)
    scales = (sizes.mean() / np.maximum(sizes, 1)).astype(np.float32)
    alone, once = (np.float32(_n_log_n(count + prior)) for count in (0, 1))
    for chosen, part in _in_parts(counts):
        scaled = part.values * np.repeat(scales[chosen], np.diff(part.offsets))
        _add_by_term(part, scaled, _n_log_n(scaled + np.float32(prior)) - alone, sums)
    unseen = sums[:, 0] == 0
    totals = sums[:, 0] + unseen + np.float32(_SMOOTHING)
    entropy = np.log(totals) - (sums[:, 1] + unseen * (once - alone) + classes * alone) / totals
    return np.asarray(np.clip(1 - entropy / np.float32(np.log(classes)), 1e-4, 1))


@kernel
def _add_by_term(counts: Rows, first: Floats, second: Floats, sums: Floats) -> None:
    for i in range(len(counts.terms)):
        sums[counts.terms[i], 0] += first[i]
        sums[counts.terms[i], 1] += second[i]


def information_gain(counts: Rows, sizes: Integers, terms: int) -> Doubles:
    """The mutual information between each term's presence and the label, in nats."""
    # With N·H = N ln N − Σ n ln n for each entropy, labels that never meet the term cancel out.
    within, frequencies, total = np.zeros(terms), np.zeros(terms), int(sizes.sum())
    for chosen, part in _in_parts(counts):
        size, both = np.repeat(sizes[chosen], np.diff(part.offsets)), part.values.astype(np.float64)
        np.add.at(within, part.terms, _n_log_n(both) + _n_log_n(size - both) - _n_log_n(size))
        np.add.at(frequencies, part.terms, both)
    overall = _n_log_n(frequencies) + _n_log_n(total - frequencies) - _n_log_n(total)
    return np.asarray((within - overall) / total)


def _in_parts(counts: Rows) -> Iterator[tuple[slice, Rows]]:
    """A few classes at a time, which keeps the temporary arrays small."""
    cuts = np.searchsorted(counts.offsets, np.arange(0, len(counts.terms), _ENTRIES_PER_PART))
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(counts.offsets) - 1})):
        offsets = counts.offsets[start : stop + 1]
        own = slice(offsets[0], offsets[-1])
        yield slice(start, stop), Rows(offsets - offsets[0], counts.terms[own], counts.values[own])


def _n_log_n(n: Any) -> Any:
    return n * np.log(np.maximum(n, 1e-30))


class Totals(NamedTuple):
    """The sum of each class's rows."""

    rows: Rows  # one for each class
    sizes: Integers  # the documents of each


def classes_of(labels: IdLists, included: Flags) -> tuple[IdLists, int]:
    """Each included document's classes, and their number. Having no label is a class too."""
    sets = labels.filtered(included[labels.owners])
    bare = np.flatnonzero(included & (labels.sizes == 0))
    classes = np.concatenate([sets.ids.astype(np.int64) + 1, np.zeros(len(bare), np.int64)])
    used = np.cumsum(np.bincount(classes) > 0)
    owners = np.append(sets.owners, bare)
    return lists_of_pairs(owners, used[classes] - 1, labels.documents), int(used[-1])


class ClassSummer(NamedTuple):
    """Adds up rows by class, one partition at a time."""

    classes: int
    terms: int
    presence: bool  # count the documents that have a term, and not its values
    most_entries: int  # once the totals have so many, the partitions so far stand for all

    def over(
        self, rows_of: Callable[[Any], Rows], partitions: Partitions[Any], classes: IdLists
    ) -> Totals:
        """The totals of one worker's partitions. `rows_of` gets the rows from a partition."""
        parts = [classes.part(span) for span in partitions.spans]
        return merge_as_they_come(
            partitions.each("Weighing terms", partial(self._of_part, rows_of), parts),
            self.merge,
            size=lambda totals: len(totals.rows.terms),
            suffices=lambda totals: len(totals.rows.terms) >= self.most_entries,
        )

    def merge(self, parts: list[Totals]) -> Totals:
        """Add up the totals of several partitions or workers."""
        places = np.arange(len(parts) * self.classes, dtype=np.uint32).reshape(len(parts), -1)
        groups = IdLists(np.arange(self.classes + 1) * len(parts), places.T.ravel())
        rows, sizes = zip(*parts, strict=True)
        return Totals(
            _sum_groups(concatenate(list(rows)), groups, self.terms, False), np.add.reduce(sizes)
        )

    def _of_part(self, rows_of: Callable[[Any], Rows], part: Any, classes: IdLists) -> Totals:
        members = classes.inverted(self.classes)
        return Totals(_sum_groups(rows_of(part), members, self.terms, self.presence), members.sizes)


def _sum_groups(rows: Rows, groups: IdLists, terms: int, presence: bool) -> Rows:
    mix = Rows(*groups, np.ones(len(groups.ids), np.float32))
    return mixed(mix, rows, terms, np.float32, presence)
