"""Scores to probabilities, fitted to the scores of held-out documents."""

import math
from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import Doubles, Flags, Floats, Ids
from dragpush.runtime.kernel import kernel

_SEARCH_STEPS = 9
_BINS = 120


class Softmax(NamedTuple):
    """For one label per document. It never changes which label leads.

    A document's temperature is √(standard deviation of its scores) / sharpness. With one
    temperature for all, texts with large scores come out too sure and the others too doubtful.
    """

    sharpness: float

    def __call__(self, scores: Floats, labels: int) -> Doubles:
        """Flat, as the scores are."""
        probabilities = np.empty(len(scores))
        _softmax(scores, labels, self.sharpness, probabilities)
        return probabilities


class Curve(NamedTuple):
    """For several labels per document: one rising curve for all labels, straight between knots."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __call__(self, scores: Floats, labels: int) -> Doubles:
        return np.asarray(np.interp(scores, self.scores, self.probabilities))


Calibration = Softmax | Curve


@kernel
def _softmax(scores: Floats, labels: int, sharpness: float, out: Doubles) -> None:
    for start in range(0, len(scores), labels):
        row, shares = scores[start : start + labels], out[start : start + labels]
        best, mean, squares, total = -math.inf, 0.0, 0.0, 0.0
        for label in range(labels):
            best, mean = max(best, row[label]), mean + row[label] / labels
        for label in range(labels):
            squares += (row[label] - mean) * (row[label] - mean)
        factor = sharpness / math.sqrt(math.sqrt(squares / labels) + 1e-9)
        for label in range(labels):
            shares[label] = math.exp(factor * (row[label] - best))
            total += shares[label]
        for label in range(labels):
            shares[label] /= total


def typical(sharpness: float, multilabel: bool) -> Calibration:
    """For a model with no held-out scores."""
    if not multilabel:
        return Softmax(sharpness)
    logits = np.linspace(-12, 12, 49)
    return Curve(tuple((logits / sharpness).tolist()), tuple((1 / (1 + np.exp(-logits))).tolist()))


def fit_softmax(scores: Floats, truth: Ids, typical_sharpness: float) -> Softmax:
    """The sharpness at which the mean confidence equals the accuracy.

    Log loss would instead be ruled by the few documents whose label is far down the list.
    """
    flat = Softmax(1e-3)  # from which the exponents can be read back without underflow
    shares = flat(scores.ravel(), scores.shape[1]).reshape(scores.shape)
    shares /= shares.max(axis=1, keepdims=True)
    gaps = np.log(shares, out=shares).astype(np.float32) / np.float32(flat.sharpness)
    del shares
    right = int((scores.argmax(axis=1) == truth).sum())
    target = (right + 1) / (len(truth) + 2)  # Laplace's rule, so that no sample means certainty
    low, high = math.log(typical_sharpness / 30), math.log(typical_sharpness * 30)
    for _ in range(_SEARCH_STEPS):
        middle = (low + high) / 2
        confidence = np.mean(1 / np.exp(gaps * np.float32(math.exp(middle))).sum(axis=1))
        low, high = (middle, high) if confidence < target else (low, middle)
    return Softmax(math.exp((low + high) / 2))


def fit_curve(scores: Floats, truth: Flags) -> Curve:
    """Isotonic regression over bins of score, with a knot in the middle of each flat stretch."""
    low, high = float(scores.min()), float(scores.max())
    bins = ((scores - low) * np.float32(_BINS / (high - low or 1))).astype(np.int64)
    columns = (np.bincount(bins, weights) for weights in (None, truth, scores))
    pools: list[Doubles] = []  # the count, the positives and the sum of scores of each stretch
    for pool in np.column_stack(list(columns)):
        while pool[0] and pools and pools[-1][1] * pool[0] >= pool[1] * pools[-1][0]:
            pool = pool + pools.pop()
        if pool[0]:
            pools.append(pool)
    counts, positives, sums = np.transpose(pools)
    shares = (positives + 0.5 * positives.sum() / counts.sum()) / (counts + 0.5)  # never certain
    return Curve(tuple((sums / counts).tolist()), tuple(np.maximum.accumulate(shares).tolist()))


def fit_threshold(scores: Floats, truth: Flags, at_least_one: bool) -> float:
    """One cut for all labels, with the best micro-F1. Both arrays are documents × labels."""
    if at_least_one:
        scores = scores.copy()
        scores[np.arange(len(scores)), scores.argmax(axis=1)] = np.inf
    cuts = np.linspace(-0.9, 0.5, 141)  # margins are 1, so the best lies here
    given, right = (
        len(ranked) - np.searchsorted(ranked, cuts, "right")
        for ranked in (np.sort(scores[scores > cuts[0]]), np.sort(scores[truth]))
    )
    f1 = 2 * right / np.maximum(given + truth.sum(), 1)
    # F1 is flat near its peak, where a few documents would otherwise decide.
    window = np.exp(-0.5 * ((cuts[:, None] - cuts) / 0.06) ** 2)
    smooth = (window * f1).sum(axis=1) / window.sum(axis=1)
    return float(np.median(cuts[smooth >= smooth.max() - 1e-4]))


def share_of_wrong_labels(scores: Floats, truth: Ids) -> float:
    """Honest errors pick a near rival, but a label given at random lies anywhere in the ranking.
    So those that lie in its lower half tell how many there are."""
    labels = int(scores.shape[1])
    leads = np.sort(scores, axis=1)
    leads = leads[:, -1] - leads[:, -2]
    sure = leads >= np.median(leads)  # with few labels, only here is the lower half a surprise
    ranks = (scores > scores[np.arange(len(truth)), truth][:, None]).sum(axis=1)
    lower_half = labels // 2
    return float(np.mean(ranks[sure] >= labels - lower_half)) * (labels - 1) / lower_half
