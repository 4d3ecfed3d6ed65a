"""Dividing documents for validation. No document is scored by a model that has learned from a
copy of it, from its group or, where times are given, from anything as late."""

from typing import NamedTuple

import numpy as np

from dragpush.errors import DragpushError, counted, notices
from dragpush.features.copies import Copies
from dragpush.inputs.context import Context
from dragpush.jit.arrays import Doubles, Flags, Ids, Integers
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.key_index import number

FOLDS = 5
FEWEST_MEASURED = 20  # texts for an estimate, where only some may be scored
_MANY_COPIES = 5  # times those of the median text
_AGREEMENT = 0.8
_FOLDS_BELOW = 2000  # texts; a tenth of fewer is too small a sample
_FEWEST_GROUPS = 20  # in a hold-out
_HELD_OUT = 400, 10_000  # at most, by the number of labels; the latter is good to a point
_MOST_SCORES = 2**23
_LEAST_PER_LABEL = 5
_FEWEST_LATEST = 30
_LATEST, _LARGEST_LATEST_SHARE = 200, 0.25  # documents that a split by time would like to have


class Split(NamedTuple):
    """One hold-out, as flags for each document."""

    scored: Flags
    withheld: Flags  # from learning: the scored documents, and those that would give them away


class Splitter:
    """Chooses the documents to hold out.

    A text with many copies must not land in the hold-out by lottery. If their labels agree, it
    counts once. If they do not, as for "See attached", it is a stock text: new data will have it
    too, and nothing can learn it, so its rows are dealt one by one.
    """

    def __init__(self, copies: Copies, labels: IdLists, context: Context, seed: int) -> None:
        self._exact, self._labels, self._context, self._seed = copies.exact, labels, context, seed
        rows, sizes = np.arange(labels.documents), np.bincount(copies.near)
        many = _MANY_COPIES * np.median(sizes[sizes > 0])
        # Texts of one template may have different labels, and true copies among them.
        near = np.where(_many_and_mixed(copies.near, labels, many), copies.exact, copies.near)
        self._stock = _many_and_mixed(near, labels, many)
        self.texts: Integers = np.where(self._stock, rows, near)  # the first row of each one's text
        self.counted: Flags = (np.bincount(self.texts)[self.texts] < many) | (self.texts == rows)
        if context.measured is not None:
            self.counted &= context.measured

    @property
    def units(self) -> Integers:
        """For each document, a number that it shares with those that are no separate evidence."""
        return self.texts if self._context.groups is None else self._context.groups

    def for_training(self, share: float, thorough: bool = False) -> list[Split]:
        """One hold-out; folds if there are few texts or groups; none if there are too few.

        `thorough` is for when more is chosen on them, and learning is the small part of the work.
        """
        times, groups, measured = self._context
        texts, labels = _distinct(self.texts[self.counted]), _distinct(self._labels.ids)
        fewest = _LEAST_PER_LABEL * max(labels, 2) if measured is None else FEWEST_MEASURED
        if not share or texts < fewest:
            return []
        most = int(np.clip(_MOST_SCORES // labels, *_HELD_OUT))
        share, units = min(share, most / _distinct(self._exact)), _distinct(self.units)
        if times is not None:
            splits = [self.latest(times, share)]
        elif texts < _FOLDS_BELOW * (4 if thorough else 1) or units < 10 * _FEWEST_GROUPS:
            splits = self.folds(FOLDS)
        else:
            splits = [
                self._hold_out(share if groups is None else max(share, _FEWEST_GROUPS / units))
            ]
        # Large groups, or many rows of one date, can bring more documents than are worth scoring.
        if (scored := sum(int(split.scored.sum()) for split in splits)) > 2 * _HELD_OUT[1]:
            sample = np.random.default_rng(self._seed).random(len(self.texts)) < most / scored
            splits = [split._replace(scored=split.scored & sample) for split in splits]
        return _usable(splits)

    def folds(self, count: int) -> list[Split]:
        """`count` folds with every label spread evenly; fewer if texts or groups are too few."""
        if self._context.groups is not None and _distinct(self._context.groups) < 2:
            raise DragpushError("Every document is in the same group, so none can be held out.")
        places = self._dealing_order() % count
        return _usable([self._at_random(places == fold) for fold in range(count)])

    def latest(self, times: Doubles, share: float) -> Split:
        """Hold out about the latest `share`, or more of a small set. Equal times stay together."""
        known = np.sort(times[self.counted])
        if blanks := int(np.isinf(known).sum()):
            notices.warning("Took %s without a time for the earliest.", counted(blanks, "text"))
        wanted = max(share * len(known), min(_LATEST, _LARGEST_LATEST_SHARE * len(known)))
        starts = np.flatnonzero(known[1:] > known[:-1]) + 1
        starts = starts[
            (starts >= len(known) / 4) & (len(known) - starts >= min(wanted / 2, _FEWEST_LATEST))
        ]
        if not len(starts):
            raise DragpushError(
                "Nearly all documents have the same time, so the latest cannot be held out. Give "
                "finer times, or none."
            )
        cut = known[starts[np.abs(np.log((len(known) - starts) / wanted)).argmin()]]
        split = self.split(times >= cut)
        if split.withheld.all():
            raise DragpushError(
                "Every earlier document shares its text or its group with one of the latest, so "
                "nothing is left to learn from. Hold out by time or by group alone."
            )
        return split

    def split(self, chosen: Flags) -> Split:
        """Hold out the chosen documents, and withhold their copies and groups from learning."""
        scored, withheld = chosen & self.counted, chosen
        for kinds in (self.texts, self._context.groups):
            if kinds is not None:
                withheld = withheld | (np.bincount(kinds, scored) > 0)[kinds]
        return Split(scored, withheld)

    def spared_copies(self, held_out: Integers) -> tuple[Integers, float]:
        """The rows that were not scored only because they are many copies of one text, and how
        much each of them weighs beside a held-out row."""
        times, _, measured = self._context
        eligible = np.ones(len(self.texts), bool) if measured is None else measured
        if times is not None:
            eligible = eligible & (times >= times[held_out].min())
        weight = len(held_out) / np.count_nonzero(eligible & self.counted)
        return np.flatnonzero(eligible & ~self.counted), weight

    def _hold_out(self, share: float) -> Split:
        """About that share of the documents, but never all of a label's."""
        order, labels = self._dealing_order(), self._labels
        held: Flags = np.floor((order + 1) * share) > np.floor(order * share)
        remaining = np.bincount(labels.ids, ~held[labels.owners])
        needed = order[labels.owners[remaining[labels.ids] == 0]]
        return self._at_random(held & ~np.isin(order, needed))

    def _at_random(self, chosen: Flags) -> Split:
        """What may not be scored stays in the learning."""
        measured = self._context.measured
        return self.split(chosen if measured is None else chosen & measured)

    def _dealing_order(self) -> Integers:
        """Each document's place in the deal: that of its group, or of the first text like it."""
        if self._context.groups is not None:
            return _stratified(self._context.groups, self._labels, self._seed)
        places = _stratified(self._exact, self._labels, self._seed)[self.texts]
        stock = np.random.default_rng(self._seed).permutation(np.flatnonzero(self._stock))
        places[stock[np.argsort(self._exact[stock], kind="stable")]] = np.arange(len(stock))
        return places


def _many_and_mixed(kinds: Integers, labels: IdLists, many: float) -> Flags:
    """Which documents are among many of a kind, whose labels disagree."""
    sizes, agreeing = np.bincount(kinds), np.zeros(len(kinds), np.int64)
    if not len(rows := np.flatnonzero(sizes[kinds] >= many)):
        return np.zeros(len(kinds), bool)
    own = labels.take(rows)
    sets = np.bincount(own.owners, np.log(own.ids + np.pi), len(rows))  # a number for each set
    pairs, counts = np.unique(kinds[rows] + 1j * sets, return_counts=True)
    np.maximum.at(agreeing, pairs.real.astype(np.int64), counts)
    return np.asarray((sizes[kinds] >= many) & (agreeing[kinds] < _AGREEMENT * sizes[kinds]))


def _usable(splits: list[Split]) -> list[Split]:
    return [split for split in splits if split.scored.any() and not split.withheld.all()]


def _distinct(ids: Ids | Integers) -> int:
    return int(np.count_nonzero(np.bincount(ids)))


def _stratified(kinds: Integers, labels: IdLists, seed: int) -> Integers:
    """Each document's place when the different kinds are shuffled and then ordered by label."""
    _, ids, firsts = number(kinds.astype(np.uint64), len(kinds))
    # With several labels, the rarest is the one most in need of spreading.
    rarity = np.argsort(np.argsort(-np.bincount(labels.ids), kind="stable"))
    strata = np.full(labels.documents, -1)
    np.maximum.at(strata, labels.owners, rarity[labels.ids])
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    places = np.empty(len(firsts), np.int64)
    places[np.argsort(strata[firsts] << 32 | shuffled)] = np.arange(len(firsts))
    return places[ids]
