"""The generalized centroid (Gkanogiannis and Kalamboukis 2008, eq. 2).

The paper does not give its threshold. This takes the one with the best F1 on the training set.
"""

from typing import ClassVar

import numpy as np

from dragpush.jit.arrays import Doubles, Floats, Integers
from dragpush.jit.kernel import kernel
from dragpush.learners.centroid import ClassSums, inverse_norms
from dragpush.learners.learner import Block, Task, Traits, signed_weights
from dragpush.options import Options
from dragpush.sparse.ranking import best_f1_threshold
from dragpush.sparse.rows import row_at
from dragpush.sparse.table import (
    SLACK,
    DenseTable,
    Linear,
    first_half_less_second,
    scale_labels,
    score_row,
    squared_norms,
)


class GeneralizedCentroid:
    """Each label's centroid less that of the rest, cut where F1 is best."""

    traits: ClassVar = Traits(binary=True, columns_per_label=1, bytes_per_weight=24)
    most_passes = 1
    shuffles = False

    def __init__(self, task: Task, options: Options) -> None:
        self.task = task
        self.class_sums = ClassSums(task, precise=True, with_rest=True)
        self.scores: list[Floats] = []
        self.weights: list[Floats] = []

    def start(self, block: Block) -> None:
        self.class_sums.add(block)

    def next_pass(self) -> bool:
        if self.scores:
            return False
        self.normals = first_half_less_second(self.class_sums.means())
        return True

    def step(self, block: Block, visits: Integers) -> None:
        scores = np.empty((len(visits), self.task.labels + SLACK), np.float32)
        weights = np.empty((len(visits), self.task.labels), np.float32)
        _score_documents(self.task, self.normals, block, visits, scores, weights)
        self.scores.append(scores[:, :-SLACK].T.copy())
        self.weights.append(weights.T.copy())

    def finish(self) -> Linear:
        scores, weights = np.hstack(self.scores), np.hstack(self.weights)
        thresholds = np.array(list(map(best_f1_threshold, scores, weights)))
        return as_distances(self.normals, thresholds)


def as_distances(normals: DenseTable, thresholds: Doubles) -> Linear:
    """Scores as signed distances from the planes, so that labels can be ranked. No yes or no
    changes."""
    factors = np.minimum(inverse_norms(squared_norms(normals)), 1e38)  # as single precision holds
    factors[factors == 0] = 1
    scale_labels(normals, factors)
    return Linear(normals, (-thresholds * factors).astype(np.float32))


@kernel
def _score_documents(
    task: Task, normals: DenseTable, block: Block, visits: Integers, scores: Floats, weights: Floats
) -> None:
    for turn in range(len(visits)):
        score_row(normals, row_at(block.rows, visits[turn]), scores[turn])
        signed_weights(task, block, visits[turn], weights[turn])
