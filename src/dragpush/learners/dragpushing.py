"""DragPushing (Tan 2007, section 3) and Large Margin DragPushing.

The margin rule is reconstructed from the paper's abstract and introduction: see docs/papers.md.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from dragpush.jit.arrays import Doubles, Floats, Integers, double, signed, single
from dragpush.jit.kernel import inline, kernel, loop
from dragpush.learners.centroid import Centroid, inverse_norms
from dragpush.learners.learner import Block, Task, Traits, signed_weights
from dragpush.options import Options
from dragpush.sparse.ranking import position_of_largest
from dragpush.sparse.rows import Row, visit
from dragpush.sparse.table import (
    SLACK,
    DenseTable,
    Linear,
    get_weight,
    score_row,
    set_weight,
    squared_norms,
)

_DEFAULT_PASSES = 8
# A tracked norm that falls this far in one step is rounding error: the centroid is empty.
_EMPTIED = 1e-9


class Centroids(NamedTuple):
    """A normalised centroid (eq. 7 and 9) is its sum times its inverse norm."""

    sums: DenseTable
    squared_norms: Doubles
    inverse_norms: Floats


class DragRule(NamedTuple):
    """The step sizes for an error and for a small margin, and what counts as small."""

    error_weight: float
    margin_weight: float
    min_margin: float


class LargeMarginDragPushing(Centroid):
    """Centroids, refined on each document that is wrong or has a small margin (Tan 2007)."""

    traits: ClassVar = Traits()
    shuffles = True

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self.rule = DragRule(options.error_weight, options.margin_weight, options.min_margin)
        self.most_passes = options.passes_or(_DEFAULT_PASSES)
        self.passes = self.corrections = 0
        self.scores, self.weights = np.empty((2, 2 * task.labels + SLACK), np.float32)

    def next_pass(self) -> bool:
        if self.passes == 0:
            sums = self.summed_centroids()
            squares = squared_norms(sums)
            self.centroids = Centroids(sums, squares, inverse_norms(squares).astype(np.float32))
        elif self.corrections == 0:
            return False
        self.passes, self.corrections = self.passes + 1, 0
        return self.passes <= self.most_passes

    def step(self, block: Block, visits: Integers) -> None:
        shared = (self.centroids, self.rule, block, visits, self.scores)
        if self.task.against_rest:
            self.corrections += _refine_against_rest(*shared, self.task, self.weights)
        else:
            self.corrections += _refine(*shared)

    def finish(self) -> Linear:
        return self.normalised(self.centroids.sums)


class DragPushing(LargeMarginDragPushing):
    """Centroids, refined only on the documents that they get wrong (Tan 2007, section 3)."""

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self.rule = self.rule._replace(min_margin=0.0)


@kernel
def _refine(
    centroids: Centroids, rule: DragRule, block: Block, visits: Integers, similarities: Floats
) -> int:
    """Drag and push for each document whose margin is too small, and count them."""
    corrections = 0
    for turn in range(len(visits)):
        document = visit(block.rows, visits, turn)
        own, weight = signed(block.labels.ids[visits[turn]]), block.weights[visits[turn]]
        rival, margin = _nearest_rival(centroids, document, own, similarities)
        step = _step_for(rule, margin) * weight
        if step:
            corrections += _drag_and_push(centroids, own, rival, document, step)
    return corrections


@kernel
def _refine_against_rest(
    centroids: Centroids,
    rule: DragRule,
    block: Block,
    visits: Integers,
    products: Floats,
    task: Task,
    weights: Floats,
) -> int:
    """Drag and push each label on its own, with the rest as its only rival."""
    corrections = 0
    for turn in range(len(visits)):
        document = visit(block.rows, visits, turn)
        score_row(centroids.sums, document, products)
        signed_weights(task, block, visits[turn], weights)
        for label in range(task.labels):
            rest = label + task.labels
            own, rival = (label, rest) if weights[label] > 0 else (rest, label)
            inverses = centroids.inverse_norms
            margin = products[own] * inverses[own] - products[rival] * inverses[rival]
            step = _step_for(rule, margin) * abs(weights[label])
            if step:
                corrections += _drag_and_push(centroids, own, rival, document, step)
    return corrections


@inline
def _step_for(rule: DragRule, margin: float) -> float:
    if margin <= 0:
        return rule.error_weight
    return rule.margin_weight if margin < rule.min_margin else 0.0


@loop
def _drag_and_push(centroids: Centroids, own: int, rival: int, document: Row, step: float) -> bool:
    """False if the document is empty, and so moves nothing."""
    _move(centroids, own, document, single(step))  # eq. 6 and 7
    _move(centroids, rival, document, single(-step))  # eq. 8 and 9
    return len(document.terms) > 0


@inline
def _nearest_rival(
    centroids: Centroids, document: Row, own: int, similarities: Floats
) -> tuple[int, float]:
    """The most similar other label (eq. 3), and by how much the document's own label leads it."""
    labels = centroids.sums.labels
    score_row(centroids.sums, document, similarities)
    own_similarity = similarities[own] * centroids.inverse_norms[own]
    for label in range(labels):
        similarities[label] *= centroids.inverse_norms[label]
    similarities[own] = -np.inf
    rival = position_of_largest(similarities, labels)
    return rival, own_similarity - similarities[rival]


@inline
def _move(centroids: Centroids, label: int, document: Row, step: float) -> None:
    """Add step · document to a summed centroid, clip it at zero, and renormalise."""
    growth = 0.0
    for i in range(len(document.terms)):
        old = get_weight(centroids.sums, document.terms[i], label)
        new = max(old + step * document.values[i], single(0))
        set_weight(centroids.sums, document.terms[i], label, new)
        # Tracking the norm here keeps a step O(terms in the document), not O(vocabulary).
        growth += double(new) * new - double(old) * old
    squares = centroids.squared_norms[label] + growth
    emptied = squares <= _EMPTIED * centroids.squared_norms[label]
    centroids.squared_norms[label] = 0.0 if emptied else squares
    centroids.inverse_norms[label] = 0.0 if emptied else 1 / math.sqrt(squares)
