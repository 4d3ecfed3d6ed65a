"""The two ways to turn a tangent hyperplane towards the documents that it gets wrong.

P is the centroid of the rejected positives and N that of the accepted negatives. Both rotations
move the normal W along some direction until W·P = W·N, so that the plane passes through both.
In floating point, "through" leaves each point a hair's breadth on its own side.
"""

from typing import NamedTuple

from dragpush.runtime.arrays import Doubles, Floats, single
from dragpush.runtime.kernel import inline, loop
from dragpush.runtime.vectors import add_scaled, dot, subtract

POSITIVE, NEGATIVE = 0, 1  # the two sides of a plane

_NEARLY_PARALLEL = 1e-6


class Plane(NamedTuple):
    normal: Floats  # W
    points: Floats  # P and N, by side
    error_sums: Doubles  # by side, the misclassified documents of this pass, summed
    error_masses: Doubles  # and their weights
    centroids: Floats  # by side, C_R and C_R̄; only the alternating rotation has them
    gap: float  # what W·P − W·N should be


@loop
def rotate_by_projection(plane: Plane, chord: Floats) -> bool:
    """W ← W − (W·e / e·e)·e with e = P − N. False if the plane cannot turn."""
    for side in (POSITIVE, NEGATIVE):
        _move_point_to_errors(plane, side)
    subtract(plane.points[POSITIVE], plane.points[NEGATIVE], chord)
    return _turn(plane, chord, chord) != 0


@loop
def rotate_alternately(plane: Plane, side: int, chord: Floats, direction: Floats) -> bool:
    """Eq. 4 for the negative side and eq. 5 for the positive: move that side's centroid towards
    its errors. False if the plane cannot turn."""
    _move_point_to_errors(plane, side)
    subtract(plane.points[POSITIVE], plane.points[NEGATIVE], chord)
    subtract(plane.points[side], plane.centroids[side], direction)
    step = _turn(plane, direction, chord)  # α, or −β, since W = C_R − C_R̄
    add_scaled(plane.centroids[side], single(step if side == POSITIVE else -step), direction)
    return step != 0


@inline
def _move_point_to_errors(plane: Plane, side: int) -> None:
    """If the side has no errors, its point stays where it was."""
    if plane.error_masses[side] > 0:
        point, total, share = (
            plane.points[side],
            plane.error_sums[side],
            1 / plane.error_masses[side],
        )
        for term in range(len(point)):
            point[term] = total[term] * share


@inline
def _turn(plane: Plane, direction: Floats, chord: Floats) -> float:
    """Add to the normal the multiple of `direction` that makes it perpendicular to the chord,
    and return that multiple: 0 if there is none."""
    reach = dot(direction, chord)
    if reach**2 <= _NEARLY_PARALLEL**2 * dot(direction, direction) * dot(chord, chord):
        return 0.0
    step = (plane.gap - dot(plane.normal, chord)) / reach
    add_scaled(plane.normal, single(step), direction)
    return float(step)
