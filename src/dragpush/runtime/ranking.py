"""Finding the best score without a branch per label."""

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
