"""How each term's documents spread over the labels."""

from typing import Any

import numpy as np

from dragpush.runtime.arrays import Doubles, Floats, Integers
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import Rows

_SMOOTHING = 0.2  # of a document, shared among the labels


def unevenness(counts: Rows, sizes: Integers, terms: int) -> Doubles:
    """H = 1 − entropy / ln K of each term's counts, with every class scaled to the mean size.

    A term that the counts lack gets the H of one that was seen once, in a class of that size.
    """
    classes = max(len(sizes), 2)
    prior = _SMOOTHING / classes
    # Labels that never meet the term each add the same, so only the others need visiting.
    scaled = counts.values * np.repeat(
        (sizes.mean() / np.maximum(sizes, 1)).astype(np.float32), np.diff(counts.offsets)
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
