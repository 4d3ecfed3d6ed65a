"""The mean of two common tangent hyperplanes (Gkanogiannis and Kalamboukis 2008, section 2).

Label k has the planes k and k + labels. For the second, the label and the rest swap sides. One
sweep over the documents serves all planes.
"""

import math
from typing import NamedTuple

import numpy as np

from dragpush.learners.class_sums import ClassSums
from dragpush.learners.learner import Block, Task, signed_weights
from dragpush.learners.planes import as_distances
from dragpush.learners.rotations import (
    NEGATIVE,
    POSITIVE,
    Plane,
    rotate_alternately,
    rotate_by_projection,
)
from dragpush.options import Options
from dragpush.runtime.arrays import Doubles, Flags, Floats, Integers, double
from dragpush.runtime.kernel import inline, kernel
from dragpush.runtime.rows import Row, row_at
from dragpush.runtime.table import SLACK, DenseTable, Linear, score_row, set_weight, table_of
from dragpush.runtime.vectors import copy, dot

_DEFAULT_PASSES = {"projection": 12, "alternating": 24}
# A tangent touches both classes, and both tangents can be the same plane. So that rounding never
# decides a side, a document must clear the plane by this share of |W|·|d|, and the points that
# the plane passes through get twice that.
_CLEARANCE = 1e-5
_NORMAL, _CHORD, _DIRECTION = range(3)


class Planes(NamedTuple):
    """The fields of `Plane` for all planes, and what the sweeps keep for each."""

    normals: Floats
    points: Floats
    error_sums: Doubles
    error_masses: Doubles
    centroids: Floats
    table: DenseTable  # the normals again, by term, for scoring
    thresholds: Doubles
    lengths: Doubles  # a typical |d|
    clearances: Doubles
    turning: Flags
    next_sides: Integers


class Best(NamedTuple):
    """Text is rarely separable, so each plane's iterate with the fewest errors is kept."""

    normals: Floats
    thresholds: Doubles
    errors: Doubles


class Tangent:
    shuffles = False

    def __init__(self, task: Task, options: Options) -> None:
        self.task = task
        self.alternating = options.rotation == "alternating"
        self.rotations = options.passes_or(_DEFAULT_PASSES[options.rotation])
        self.most_passes = self.rotations + 2  # one finds d_p, and one judges the last rotation
        self.class_sums = ClassSums(task, precise=True, with_rest=True)
        self.sweeps = 0
        self.scores, self.weights = np.empty((2, 2 * task.labels + SLACK), np.float32)
        self.scratch = np.empty((3, task.terms), np.float32)

    def start(self, block: Block) -> None:
        self.class_sums.add(block)

    def next_pass(self) -> bool:
        self.sweeps += 1
        if self.sweeps == 1:
            self._place_planes()
            return True
        planes, best = self.planes, self.best
        if self.sweeps == 2:
            _pass_through_lowest(planes)
            return True
        _keep_best(planes, best)
        if self.sweeps > self.most_passes:
            return False
        _rotate_all(planes, self.alternating, self.scratch)
        return bool(planes.turning.any())

    def step(self, block: Block, visits: Integers) -> None:
        sweep = _find_lowest if self.sweeps == 1 else _find_errors
        sweep(self.task, self.planes, block, visits, self.scores, self.weights)

    def finish(self) -> Linear:
        normals, thresholds = np.split(self.best.normals, 2), np.split(self.best.thresholds, 2)
        # The second tangent faces the other way, so it is negated before the mean.
        return as_distances(table_of(np.subtract(*normals).T / 2), np.subtract(*thresholds) / 2)

    def _place_planes(self) -> None:
        means = self.class_sums.means()
        del self.class_sums
        count, terms = 2 * self.task.labels, self.task.terms
        normals = np.empty((count, terms), np.float32)
        first, second = np.split(normals, 2)
        np.negative(np.subtract(means[:, POSITIVE], means[:, NEGATIVE], out=first), out=second)
        centroids = np.empty((count, 2, 0), np.float32)
        if self.alternating:
            centroids = np.concatenate([means, means[:, ::-1]])
        lengths = np.sqrt(np.einsum("kst,kst->ks", means, means)).sum(axis=1, dtype=np.float64)
        self.planes = Planes(
            normals,
            points=np.zeros((count, 2, terms), np.float32),
            error_sums=np.zeros((count, 2, terms)),
            error_masses=np.zeros((count, 2)),
            centroids=centroids,
            table=table_of(normals.T),
            thresholds=np.full(count, np.inf),
            lengths=np.tile(lengths, 2),
            clearances=np.zeros(count),
            turning=np.ones(count, bool),
            next_sides=np.full(count, NEGATIVE),
        )
        self.best = Best(np.empty_like(normals), np.zeros(count), np.full(count, np.inf))


@inline
def _look_at(
    task: Task, planes: Planes, block: Block, index: int, scores: Floats, weights: Floats
) -> Row:
    """Fill in the document's score and signed weight for each plane."""
    document = row_at(block.rows, index)
    score_row(planes.table, document, scores)
    signed_weights(task, block, index, weights)
    for label in range(task.labels):
        weights[task.labels + label] = -weights[label]
    return document


@kernel
def _find_lowest(
    task: Task, planes: Planes, block: Block, visits: Integers, scores: Floats, weights: Floats
) -> None:
    """Put each plane's point P at d_p, its lowest-scoring positive document."""
    for index in visits:
        document = _look_at(task, planes, block, index, scores, weights)
        for k in range(len(planes.thresholds)):
            if scores[k] < planes.thresholds[k] and weights[k] > 0:
                planes.thresholds[k] = scores[k]
                point = planes.points[k, POSITIVE]
                for term in range(len(point)):
                    point[term] = 0
                for i in range(len(document.terms)):
                    point[document.terms[i]] = document.values[i]


@kernel
def _find_errors(
    task: Task, planes: Planes, block: Block, visits: Integers, scores: Floats, weights: Floats
) -> None:
    """Sum each plane's rejected positives (PR) and accepted negatives (NA)."""
    for index in visits:
        document = _look_at(task, planes, block, index, scores, weights)
        wrong = 0
        for k in range(len(planes.thresholds)):
            wrong += _is_wrong(planes, k, scores, weights)  # vectorised; for most documents, 0
        for k in range(len(planes.thresholds) if wrong else 0):
            if _is_wrong(planes, k, scores, weights):
                side, weight = POSITIVE if weights[k] > 0 else NEGATIVE, abs(double(weights[k]))
                planes.error_masses[k, side] += weight
                total = planes.error_sums[k, side]
                for i in range(len(document.terms)):
                    total[document.terms[i]] += weight * document.values[i]


@inline
def _is_wrong(planes: Planes, k: int, scores: Floats, weights: Floats) -> bool:
    lead = (scores[k] - planes.thresholds[k]) * math.copysign(1.0, weights[k])
    return bool((lead < planes.clearances[k]) & planes.turning[k])


@inline
def _set_clearance(planes: Planes, k: int) -> None:
    normal = planes.normals[k]
    planes.clearances[k] = _CLEARANCE * math.sqrt(dot(normal, normal)) * planes.lengths[k]


@inline
def _pass_through_point(planes: Planes, k: int) -> None:
    height = dot(planes.normals[k], planes.points[k, POSITIVE])
    planes.thresholds[k] = height - 2 * planes.clearances[k]


@kernel
def _pass_through_lowest(planes: Planes) -> None:
    for k in range(len(planes.thresholds)):
        _set_clearance(planes, k)
        _pass_through_point(planes, k)


@kernel
def _keep_best(planes: Planes, best: Best) -> None:
    for k in range(len(planes.thresholds)):
        errors = planes.error_masses[k, POSITIVE] + planes.error_masses[k, NEGATIVE]
        if planes.turning[k] and errors < best.errors[k]:
            copy(planes.normals[k], best.normals[k])
            best.thresholds[k], best.errors[k] = planes.thresholds[k], errors
        planes.turning[k] &= errors > 0


@kernel
def _rotate_all(planes: Planes, alternating: bool, scratch: Floats) -> None:
    before, chord, direction = scratch[_NORMAL], scratch[_CHORD], scratch[_DIRECTION]
    for k in range(len(planes.thresholds)):
        if not planes.turning[k]:
            continue
        normal, sums, masses = planes.normals[k], planes.error_sums[k], planes.error_masses[k]
        _set_clearance(planes, k)
        gap = 4 * planes.clearances[k]
        plane = Plane(normal, planes.points[k], sums, masses, planes.centroids[k], gap)
        copy(normal, before)
        if alternating:
            side = (
                planes.next_sides[k] if masses[planes.next_sides[k]] else 1 - planes.next_sides[k]
            )
            planes.next_sides[k] = 1 - side
            planes.turning[k] = rotate_alternately(plane, side, chord, direction)
        else:
            planes.turning[k] = rotate_by_projection(plane, chord)
        _pass_through_point(planes, k)
        for term in range(len(normal)):
            if normal[term] != before[term]:  # few change, and the table's cells lie far apart
                set_weight(planes.table, term, k, normal[term])
        for side in (POSITIVE, NEGATIVE):
            for term in range(len(normal) if masses[side] else 0):
                sums[side, term] = 0
            masses[side] = 0
