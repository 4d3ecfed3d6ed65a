"""The centroid classifier (Tan 2007, section 2)."""

from typing import ClassVar

import numpy as np

from dragpush.jit.arrays import Doubles, Integers
from dragpush.learners.class_sums import ClassSums
from dragpush.learners.learner import Block, Task, Traits
from dragpush.options import Options
from dragpush.sparse.table import (
    DenseTable,
    Linear,
    first_half_less_second,
    scale_labels,
    squared_norms,
    table_of,
)


class Centroid:
    """Each label's weights are the normalised sum of its documents."""

    traits: ClassVar = Traits(distributes=True)
    most_passes = 0
    shuffles = False

    def __init__(self, task: Task, options: Options) -> None:
        self.task = task
        self.class_sums = ClassSums(task, precise=not self.shuffles, with_rest=task.against_rest)

    def start(self, block: Block) -> None:
        self.class_sums.add(block)

    def next_pass(self) -> bool:
        return False

    def step(self, block: Block, visits: Integers) -> None:
        """The sums are all that there is to learn."""

    def finish(self) -> Linear:
        return self.normalised(self.summed_centroids())

    def summed_centroids(self) -> DenseTable:
        """Against the rest, label k has two: its own in column k, the rest's in k + labels."""
        if self.task.against_rest:
            own, everything = np.hsplit(self.class_sums.table.matrix, [-1])
            return table_of(np.hstack([own * self.task.label_weights, everything - own]))
        sums = self.class_sums.table
        return sums._replace(cells=sums.cells.astype(np.float32, copy=False))

    def normalised(self, sums: DenseTable) -> Linear:
        """Eq. 2, so that a score is a cosine (eq. 3), or its lead over the rest's cosine."""
        normalise(sums)
        if self.task.against_rest:
            sums = first_half_less_second(sums)
        return Linear(sums, np.zeros(sums.labels, np.float32))


def normalise(table: DenseTable, length: float = 1) -> None:
    scale_labels(table, length * inverse_norms(squared_norms(table)))


def inverse_norms(squares: Doubles) -> Doubles:
    """0 for a centroid with no terms, which is then similar to nothing."""
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)
