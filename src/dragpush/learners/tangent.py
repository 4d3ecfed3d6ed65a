"""The mean of two common tangent hyperplanes (Gkanogiannis and Kalamboukis 2008, section 2).

Label k has the planes k and k + labels. For the second, the label and the rest swap sides. One
sweep over the documents serves up to LANES planes, each of which has a bit in a mask.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from dragpush.jit.arrays import Doubles, Flags, Floats, Integers, signed, unsigned
from dragpush.jit.intrinsics import LANES, less_than, trailing_zeros
from dragpush.jit.kernel import inline, kernel
from dragpush.learners.centroid import ClassSums
from dragpush.learners.generalized_centroid import as_distances
from dragpush.learners.learner import Block, Task, Traits
from dragpush.learners.rotations import Alternation, Errors, Normals, Projection, heights
from dragpush.options import Options
from dragpush.sparse.operations import blended, mixed, transposed
from dragpush.sparse.rows import Rows, owners_of, row_at, rows_with_room, take_rows, trimmed
from dragpush.sparse.table import (
    SLACK,
    DenseTable,
    Linear,
    first_half_less_second,
    get_weight,
    score_row,
    set_weight,
    squared_norms,
    weights_of,
)

# A tangent touches both classes, and both tangents can be the same plane. So that rounding never
# decides a side, a document must clear the plane by this share of |W|·|d|, and the points that
# the plane passes through get twice that.
_CLEARANCE = 1e-5


class Limits(NamedTuple):
    """For each plane, the scores beyond which a document is an error."""

    floors: Floats  # a positive that scores less is rejected
    ceilings: Floats  # a negative that scores more is accepted


class Tangent:
    """Tangent hyperplanes, turned by Rocchio feedback."""

    traits: ClassVar = Traits(binary=True, bytes_per_weight=32)
    shuffles = False
    normals: Normals
    lengths: Doubles  # for each plane, a typical |d|

    def __init__(self, task: Task, options: Options) -> None:
        self.task, self.count = task, 2 * task.labels
        self.kind = Projection if options.rotation == "projection" else Alternation
        # One more pass finds d_p, and one judges the last rotation.
        self.most_passes = options.passes_or(self.kind.default_passes) + 2
        self.class_sums = ClassSums(task, precise=True, with_rest=True)
        self.sweeps, self.scores = 0, np.zeros(LANES + SLACK, np.float32)
        self.limits = Limits(*np.full((2, LANES), np.inf, np.float32))
        self.points = rows_with_room(2 * self.count, 0)  # P and N, by side
        self.errors: Errors | None = None
        # Text is rarely separable, so each plane's iterate with the fewest errors is kept.
        self.best_thresholds, self.fewest_errors = np.zeros(self.count), np.full(self.count, np.inf)

    def start(self, block: Block) -> None:
        self.class_sums.add(block)

    def next_pass(self) -> bool:
        self.sweeps += 1
        if self.sweeps == 1:
            self._place_planes()
            return True
        clearances = _CLEARANCE * np.sqrt(self.normals.squared_norms) * self.lengths
        if self.errors is not None:
            self._keep_best(self.errors)
            if self.sweeps > self.most_passes:
                return False
            self.points, self.turning = self.rotation.rotate(
                self.normals, self.points, self.errors, 4 * clearances
            )
        self.errors, self.thresholds = None, heights(self.normals, self.points) - 2 * clearances
        clearances[~self.turning] = -np.inf
        self.limits.floors[: self.count] = self.thresholds + clearances
        self.limits.ceilings[: self.count] = self.thresholds - clearances
        return bool(self.turning.any())

    def step(self, block: Block, visits: Integers) -> None:
        sweep = self.task, self.normals.table, self.limits, block, visits, self.scores
        if self.sweeps == 1:
            lowest = np.full(2 * self.count, -1)
            _find_lowest(*sweep, lowest)
            found = np.where(lowest >= 0, 1.0, 0.0)
            documents = take_rows(block.rows, np.maximum(lowest, 0))
            self.points = blended(documents, found, self.points, 1 - found, self.task.terms)
            return
        wrong = rows_with_room(len(visits), len(visits) * self.count)
        _find_errors(*sweep, wrong)
        mix = transposed([trimmed(wrong)], 2 * self.count)
        mix.terms[:] = visits[mix.terms]
        sums = mixed(mix, block.rows, self.task.terms)
        masses = np.bincount(owners_of(mix), mix.values, 2 * self.count).astype(np.float64)
        if self.errors is not None:
            ones = np.ones(len(masses))
            sums = blended(self.errors.sums, ones, sums, ones, self.task.terms)
            masses += self.errors.masses
        self.errors = Errors(sums, masses)

    def finish(self) -> Linear:
        # The second tangent faces the other way. Halving would not move the mean plane.
        thresholds = np.subtract(*np.split(self.best_thresholds, 2))
        return as_distances(first_half_less_second(self.best), thresholds)

    def _place_planes(self) -> None:
        table = self.class_sums.means()
        del self.class_sums
        self.rotation, self.turning = self.kind(table), np.ones(self.count, bool)
        self.lengths = np.tile(np.add(*np.split(np.sqrt(squared_norms(table)), 2)), 2)
        _centroids_to_normals(table)
        self.normals = Normals(table, squared_norms(table), np.zeros(table.terms, np.uint32))
        self.best = table._replace(cells=table.cells.copy())

    def _keep_best(self, errors: Errors) -> None:
        masses = errors.masses[: self.count] + errors.masses[self.count :]
        better = self.turning & (masses < self.fewest_errors)
        _copy_changes(self.normals, better, self.best)
        self.best_thresholds[better] = self.thresholds[better]
        self.fewest_errors[better] = masses[better]


@kernel
def _centroids_to_normals(table: DenseTable) -> None:
    """W = C_R − C_R̄ (eq. 2)."""
    labels = table.labels // 2
    for term in range(table.terms):
        weights = weights_of(table, term)
        for label in range(labels):
            weights[label] -= weights[labels + label]
            weights[labels + label] = -weights[label]


@inline
def _positive_for(task: Task, block: Block, index: int) -> int:
    """A mask of the planes that have the document on their positive side."""
    own = 0
    for place in range(block.labels.offsets[index], block.labels.offsets[index + 1]):
        label = signed(block.labels.ids[place]) - task.first
        own |= (0 <= label < task.labels) << (label % LANES)
    return own | (own ^ (1 << task.labels) - 1) << task.labels


@kernel
def _find_lowest(
    task: Task,
    normals: DenseTable,
    limits: Limits,
    block: Block,
    visits: Integers,
    scores: Floats,
    lowest: Integers,
) -> None:
    """d_p, each plane's lowest-scoring positive document, if it is in this block."""
    for index in visits:
        score_row(normals, row_at(block.rows, index), scores)
        lower = signed(less_than(scores, limits.floors)) & _positive_for(task, block, index)
        while lower:
            plane = trailing_zeros(lower)
            limits.floors[plane], lowest[plane] = scores[plane], index
            lower &= lower - 1


@kernel
def _find_errors(
    task: Task,
    normals: DenseTable,
    limits: Limits,
    block: Block,
    visits: Integers,
    scores: Floats,
    out: Rows,
) -> None:
    """For each visit, the sides on which it is a rejected positive (PR) or an accepted negative
    (NA), with its weight there."""
    count = 0
    for turn, index in enumerate(visits):
        score_row(normals, row_at(block.rows, index), scores)
        positive = _positive_for(task, block, index)
        rejected = signed(less_than(scores, limits.floors)) & positive
        wrong = rejected | signed(less_than(limits.ceilings, scores)) & ~positive
        while wrong:
            plane = trailing_zeros(wrong)
            label = plane % task.labels
            emphasis = task.label_weights[label] if positive >> label & 1 else 1
            out.terms[unsigned(count)] = plane + (0 if rejected >> plane & 1 else normals.labels)
            out.values[unsigned(count)] = block.weights[index] * emphasis
            count += 1
            wrong &= wrong - 1
        out.offsets[turn + 1] = count


@kernel
def _copy_changes(normals: Normals, chosen: Flags, best: DenseTable) -> None:
    planes = 0
    for plane in range(len(chosen)):
        planes |= chosen[plane] << plane
    for term in range(best.terms):
        changed = normals.changed[term] & planes
        normals.changed[term] ^= changed
        while changed:
            plane = trailing_zeros(changed)
            set_weight(best, term, plane, get_weight(normals.table, term, plane))
            changed &= changed - 1
