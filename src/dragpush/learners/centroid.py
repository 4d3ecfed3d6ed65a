"""The centroid classifier (Tan 2007, section 2), and the sums that every method starts from."""

from typing import ClassVar

import numpy as np

from dragpush.jit.arrays import Doubles, Integers, double, signed
from dragpush.jit.kernel import kernel
from dragpush.learners.learner import Block, Task, Traits
from dragpush.options import Options
from dragpush.sparse.rows import row_at
from dragpush.sparse.table import (
    DenseTable,
    Linear,
    add_row,
    first_half_less_second,
    scale_labels,
    squared_norms,
    table_of,
    weights_of,
    zero_table,
)


class ClassSums:
    """The sum of each label's documents (eq. 1) and, `with_rest`, a last column for all documents.

    In double precision, neither the order of the documents nor their division into blocks shows
    in single-precision weights. A method that depends on the order anyway can save the memory.
    """

    def __init__(self, task: Task, precise: bool, with_rest: bool) -> None:
        self.task = task
        columns = task.labels + with_rest
        self.table = zero_table(task.terms, columns, np.float64 if precise else np.float32)
        self.masses = np.zeros(columns)  # the documents' weights, summed

    def add(self, block: Block) -> None:
        """Add a block's documents, each times its weight."""
        _add_documents(self.task, block, self.table, self.masses)

    def means(self) -> DenseTable:
        """Label k's centroid in column k, and the rest's in k + labels; zeros for no documents."""
        masses = np.append(self.masses[:-1], self.masses[-1] - self.masses[:-1])
        means = zero_table(self.task.terms, len(masses))
        _divide_sums(self.table, 1 / np.where(masses > 0, masses, np.inf), means)
        return means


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
        """The sums. Against the rest, label k's own is in column k, the rest's in k + labels."""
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
    """Scale each label's weights to that length, in place."""
    scale_labels(table, length * inverse_norms(squared_norms(table)))


def inverse_norms(squares: Doubles) -> Doubles:
    """1 / √squares, or 0 for a centroid with no terms, which is then similar to nothing."""
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)


@kernel
def _divide_sums(sums: DenseTable, shares: Doubles, means: DenseTable) -> None:
    labels = sums.labels - 1
    for term in range(sums.terms):
        own, out = weights_of(sums, term), weights_of(means, term)
        everything = own[labels]
        for label in range(labels):
            out[label] = own[label] * shares[label]
            out[labels + label] = (everything - own[label]) * shares[labels + label]


@kernel
def _add_documents(task: Task, block: Block, sums: DenseTable, masses: Doubles) -> None:
    for index in range(len(block.weights)):
        document, weight = row_at(block.rows, index), double(block.weights[index])
        if not weight:
            continue
        for place in range(block.labels.offsets[index], block.labels.offsets[index + 1]):
            label = signed(block.labels.ids[place]) - task.first
            if 0 <= label < task.labels:
                add_row(sums, label, document, weight)
                masses[label] += weight
        if len(masses) > task.labels:
            add_row(sums, task.labels, document, weight)
            masses[task.labels] += weight
