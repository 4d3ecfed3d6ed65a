"""The best score in a row, and the best place to cut a ranking."""

import numpy as np

from dragpush.runtime.arrays import Floats, signed
from dragpush.runtime.kernel import inline

_LOW_HALF = 0xFFFF_FFFF


@inline
def position_of_largest(scores: Floats, count: int) -> int:
    """The first position of the largest of scores[:count]."""
    # A float's bits in the high half and its position in the low half make this a plain integer
    # maximum, which LLVM vectorises.
    best = -(2**63)
    for position in range(count):
        bits = signed(np.float32(scores[position]).view(np.int32))
        ordered = bits ^ ((bits >> 31) & 0x7FFF_FFFF)
        best = max(best, (ordered << 32) | (_LOW_HALF - position))
    return _LOW_HALF - (best & _LOW_HALF)


def best_f1_threshold(scores: Floats, signed_weights: Floats) -> float:
    """The cut with the best F1, halfway between two scores. Positives have positive weights."""
    positive = signed_weights > 0
    if not positive.any():
        return float(scores.max()) + 1
    lowest = scores[positive].min()
    below = scores[scores < lowest]
    floor = below.max() if len(below) else lowest - max(np.ptp(scores), 1e-3)
    # Only a cut just under a positive can be best, so the rest need no sorting.
    contenders = np.flatnonzero(scores >= lowest)
    order = contenders[np.argsort(-scores[contenders])]
    ranked, weights = np.append(scores[order], floor), signed_weights[order].astype(np.float64)
    found = np.cumsum(np.maximum(weights, 0))
    f1 = 2 * found / (np.cumsum(np.abs(weights)) + found[-1])
    cut = np.argmax(np.where(ranked[:-1] > ranked[1:], f1, -1))  # equal scores cannot be parted
    return (float(ranked[cut]) + float(ranked[cut + 1])) / 2
