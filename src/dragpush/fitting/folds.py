"""Dividing documents for validation."""

import numpy as np

from dragpush.runtime.arrays import Integers, Keys
from dragpush.runtime.label_sets import LabelSets


def assign_folds(keys: Keys, labels: LabelSets, folds: int, seed: int) -> Integers:
    """Each document's fold. Every label is spread evenly, and documents with one key, which are
    copies of a text, stay together."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    # With several labels, the rarest is the one most in need of spreading.
    rarity = np.argsort(np.argsort(-np.bincount(labels.ids), kind="stable"))
    strata = np.full(labels.documents, -1)
    np.maximum.at(strata, labels.owners, rarity[labels.ids])
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    dealt = np.empty(len(firsts), np.int64)
    dealt[shuffled[np.argsort(strata[firsts[shuffled]], kind="stable")]] = np.arange(len(firsts))
    return dealt[groups] % folds
