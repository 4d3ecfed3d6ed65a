"""How each term's documents spread over the labels."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from dragpush.runtime.arrays import Doubles, Floats, Integers
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import Rows

_SMOOTHING = 0.2  # of a document, shared among the labels
_ENTRIES_PER_PART = 2**16


def unevenness(counts: Rows, sizes: Integers, terms: int) -> Floats:
    """H = 1 − entropy / ln K of each term's counts, with every class scaled to the mean size.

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
