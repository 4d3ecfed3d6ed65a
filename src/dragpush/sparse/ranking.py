"""The best scores in a row, and the best place to cut a ranking."""

import numpy as np

from dragpush.jit.arrays import Floats, Ids, signed, single, unsigned
from dragpush.jit.kernel import inline, kernel, loop
from dragpush.sparse.rows import Rows, row_at, rows_with_room, trimmed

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


@loop
def positions_of_largest(values: Floats, positions: Ids, floor: float) -> int:
    """Fill `positions` with those of the largest values above `floor`, largest first and ties in
    their order. Returns how many there are."""
    count = 0
    for position in range(len(values)):
        if values[position] > floor:
            count = min(count + 1, len(positions))
            place, end = 0, count - 1
            while place < end:
                middle = (place + end) >> 1
                stays = values[positions[middle]] >= values[position]
                place, end = (middle + 1, end) if stays else (place, middle)
            for moved in range(count - 1, place, -1):
                positions[unsigned(moved)] = positions[unsigned(moved - 1)]
            positions[place] = position
            if count == len(positions):
                floor = values[positions[count - 1]]
    return count


def largest_in_each(rows: Rows, most: int) -> Rows:
    """Each row's largest positive values, largest first."""
    room = int(np.minimum(np.diff(rows.offsets), most).sum())
    kept = rows_with_room(len(rows.offsets) - 1, room)
    _keep_largest(rows, np.empty(most, np.uint32), kept)
    return trimmed(kept)


@kernel
def _keep_largest(rows: Rows, positions: Ids, out: Rows) -> None:
    for index in range(len(rows.offsets) - 1):
        row, start = row_at(rows, index), out.offsets[index]
        count = positions_of_largest(row.values, positions, single(0))
        for place in range(count):
            out.terms[start + place] = row.terms[positions[place]]
            out.values[start + place] = row.values[positions[place]]
        out.offsets[index + 1] = start + count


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


def leads_of(scores: Floats) -> Floats:
    """For each row of scores, how far the best is ahead of the second best."""
    ranked = np.sort(scores, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
