"""Dividing documents for validation. Every label is spread evenly, and documents with one key,
which are copies of a text, stay together."""

import numpy as np

from dragpush.features.key_index import number
from dragpush.runtime.arrays import Flags, Integers, Keys
from dragpush.runtime.id_lists import IdLists


def distinct_texts(keys: Keys) -> int:
    return int(np.count_nonzero(np.diff(np.sort(keys)))) + 1


def assign_folds(keys: Keys, labels: IdLists, folds: int, seed: int) -> Integers:
    return _dealing_order(keys, labels, seed) % folds


def hold_out(keys: Keys, labels: IdLists, share: float, seed: int) -> Flags:
    """About that share of the documents, but never all of a label's."""
    order = _dealing_order(keys, labels, seed)
    held: Flags = np.floor((order + 1) * share) > np.floor(order * share)
    remaining = np.bincount(labels.ids, ~held[labels.owners])
    needed = order[labels.owners[remaining[labels.ids] == 0]]
    return held & ~np.isin(order, needed)


def _dealing_order(keys: Keys, labels: IdLists, seed: int) -> Integers:
    """Each document's place when the different texts are shuffled and then grouped by label."""
    _, texts, firsts = number(keys, len(keys))
    # With several labels, the rarest is the one most in need of spreading.
    rarity = np.argsort(np.argsort(-np.bincount(labels.ids), kind="stable"))
    strata = np.full(labels.documents, -1)
    np.maximum.at(strata, labels.owners, rarity[labels.ids])
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    places = np.empty(len(firsts), np.int64)
    places[np.argsort(strata[firsts] << 32 | shuffled)] = np.arange(len(firsts))
    return places[texts]
