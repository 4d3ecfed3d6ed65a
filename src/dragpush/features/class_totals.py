"""Adding up the rows of each class, over any number of shards."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dragpush.runtime.arrays import Flags, Integers
from dragpush.runtime.combining import mixed
from dragpush.runtime.id_lists import IdLists, lists_of_pairs
from dragpush.runtime.rows import Rows, concatenate
from dragpush.runtime.shards import Shelf, merge_as_they_come


class Totals(NamedTuple):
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


class Summing(NamedTuple):
    classes: int
    terms: int
    presence: bool  # count the documents that have a term, and not its values
    most_entries: int  # once the totals have so many, the shards so far stand for all

    def over(self, rows_of: Callable[[Any], Rows], shelf: Shelf[Any], classes: IdLists) -> Totals:
        parts = [classes.part(span) for span in shelf.spans]
        return merge_as_they_come(
            shelf.each("Weighing terms", partial(self._of_part, rows_of), parts),
            self.merge,
            size=lambda totals: len(totals.rows.terms),
            suffices=lambda totals: len(totals.rows.terms) >= self.most_entries,
        )

    def merge(self, parts: list[Totals]) -> Totals:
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
