"""DragPushing (Tan 2007, section 3) and Large Margin DragPushing.

The margin rule is reconstructed from the paper's abstract and introduction: see docs/methods.md.
"""

import math
from typing import NamedTuple

import numpy as np

from dragpush.learners.centroid import Centroid, inverse_norms
from dragpush.learners.learner import Block, Shape
from dragpush.options import Options
from dragpush.runtime.arrays import Doubles, Floats, Integers, double, signed, single
from dragpush.runtime.kernel import inline, kernel
from dragpush.runtime.ranking import position_of_largest
from dragpush.runtime.rows import Row, prefetch_row, row_at
from dragpush.runtime.table import SLACK, Table, get_weight, score_row, set_weight, squared_norms

# A tracked norm that falls this far in one step is rounding error: the centroid is empty.
_EMPTIED = 1e-9


class Centroids(NamedTuple):
    """A normalised centroid (eq. 7 and 9) is its sum times its inverse norm."""

    sums: Table
    squared_norms: Doubles
    inverse_norms: Floats


class Rule(NamedTuple):
    error_weight: float
    margin_weight: float
    min_margin: float


class LargeMarginDragPushing(Centroid):
    def __init__(self, shape: Shape, options: Options) -> None:
        super().__init__(shape, options)
        self.rule = Rule(options.error_weight, options.margin_weight, options.min_margin)
        self.centroids: Centroids | None = None
        self.similarities = np.empty(shape.labels + SLACK, np.float32)
        self.corrections = 0

    def next_pass(self) -> bool:
        if self.centroids is None:
            squares = squared_norms(self.sums)
            inverses = inverse_norms(squares).astype(np.float32)
            self.centroids = Centroids(self.sums, squares, inverses)
        elif self.corrections == 0:
            return False
        self.corrections = 0
        return True

    def step(self, block: Block, visits: Integers) -> None:
        assert self.centroids is not None
        self.corrections += _refine(self.centroids, self.rule, block, visits, self.similarities)


class DragPushing(LargeMarginDragPushing):
    """Only errors count."""

    def __init__(self, shape: Shape, options: Options) -> None:
        super().__init__(shape, options)
        self.rule = self.rule._replace(min_margin=0.0)


@kernel
def _refine(
    centroids: Centroids, rule: Rule, block: Block, visits: Integers, similarities: Floats
) -> int:
    """Drag and push for each document whose margin is too small, and count them."""
    corrections = 0
    for turn in range(len(visits)):
        prefetch_row(block.rows, visits[min(turn + 2, len(visits) - 1)])
        document, own = row_at(block.rows, visits[turn]), block.labels[visits[turn]]
        rival, margin = _nearest_rival(centroids, document, own, similarities)
        if len(document.terms) and (margin <= 0 or margin < rule.min_margin):
            weight = rule.error_weight if margin <= 0 else rule.margin_weight
            weight *= block.weights[visits[turn]]
            _move(centroids, signed(own), document, single(weight))  # drag, eq. 6 and 7
            _move(centroids, rival, document, single(-weight))  # push, eq. 8 and 9
            corrections += 1
    return corrections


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
