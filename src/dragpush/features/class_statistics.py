"""How each term's documents spread over the labels."""

from typing import Any

import numpy as np

from dragpush.runtime.arrays import Doubles, Floats, Integers, unsigned
from dragpush.runtime.id_lists import IdLists, lists_of_pairs
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import Rows, row_at, visit

_SMOOTHING = 0.2  # of a document, shared among the labels


def members_of(labels: IdLists, included: Integers) -> IdLists:
    """For each label in use, its documents among those included. Having none is a label too."""
    sets = labels.take(included)
    bare = np.flatnonzero(sets.sizes == 0)
    classes = np.concatenate([sets.ids.astype(np.int64) + 1, np.zeros(len(bare), np.int64)])
    used = np.cumsum(np.bincount(classes) > 0)
    return lists_of_pairs(used[classes] - 1, included[np.append(sets.owners, bare)], int(used[-1]))


def class_counts(rows: Rows, members: IdLists, terms: int) -> Rows:
    """A row for each label: in how many of its documents each term occurs. Blocks' counts add."""
    size = min(int(np.diff(rows.offsets)[members.ids].sum()), terms * len(members.offsets)) + 1
    counts = Rows(
        np.zeros_like(members.offsets), np.empty(size, np.uint32), np.empty(size, np.float32)
    )
    _count_by_class(
        rows, members.offsets, members.ids.astype(np.int64), np.zeros(terms, np.float32), counts
    )
    return Rows(
        counts.offsets, counts.terms[: counts.offsets[-1]], counts.values[: counts.offsets[-1]]
    )


@kernel
def _count_by_class(
    rows: Rows, offsets: Integers, documents: Integers, tally: Floats, counts: Rows
) -> None:
    found = 0
    for label in range(len(offsets) - 1):
        for turn in range(offsets[label], offsets[label + 1]):
            for term in visit(rows, documents, turn).terms:
                counts.terms[unsigned(found)] = term
                found += tally[term] == 0
                tally[term] += 1
        counts.offsets[label + 1] = found
        terms, values = row_at(counts, label)
        for i in range(len(terms)):
            values[i], tally[terms[i]] = tally[terms[i]], 0


def unevenness(counts: Rows, sizes: Integers, terms: int) -> Doubles:
    """H = 1 − entropy / ln K of each term's counts, with every class scaled to the mean size.

    A term that the counts lack gets the H of one that was seen once, in a class of that size.
    """
    classes = max(len(sizes), 2)
    prior = _SMOOTHING / classes
    # Labels that never meet the term each add the same, so only the others need visiting.
    scaled = counts.values * np.repeat(
        (sizes.mean() / sizes).astype(np.float32), np.diff(counts.offsets)
    )
    sums = np.zeros((terms, 2))
    _add_by_term(counts, scaled, _n_log_n(scaled + np.float32(prior)), _n_log_n(prior), sums)
    sums[sums[:, 0] == 0] = 1, _n_log_n(1 + prior) - _n_log_n(prior)
    totals = sums[:, 0] + _SMOOTHING
    entropy = np.log(totals) - (sums[:, 1] + classes * _n_log_n(prior)) / totals
    return np.asarray(np.clip(1 - entropy / np.log(classes), 1e-4, 1))


@kernel
def _add_by_term(counts: Rows, first: Floats, second: Floats, base: float, sums: Doubles) -> None:
    for i in range(len(counts.terms)):
        sums[counts.terms[i], 0] += first[i]
        sums[counts.terms[i], 1] += second[i] - base


def information_gain(counts: Rows, sizes: Integers, terms: int) -> Doubles:
    """The mutual information between each term's presence and the label, in nats."""
    # With N·H = N ln N − Σ n ln n for each entropy, labels that never meet the term cancel out.
    size, both = np.repeat(sizes, np.diff(counts.offsets)), counts.values.astype(np.float64)
    within = _n_log_n(both) + _n_log_n(size - both) - _n_log_n(size)
    frequencies, total = np.bincount(counts.terms, both, terms), int(sizes.sum())
    overall = _n_log_n(frequencies) + _n_log_n(total - frequencies) - _n_log_n(total)
    return np.asarray((np.bincount(counts.terms, within, terms) - overall) / total)


def _n_log_n(n: Any) -> Any:
    return n * np.log(np.maximum(n, 1e-30))
