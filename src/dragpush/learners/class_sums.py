"""The sum of each label's documents (Tan 2007, eq. 1), which every method starts from."""

from copy import copy

import numpy as np

from dragpush.jit.arrays import Doubles, double, signed
from dragpush.jit.kernel import kernel
from dragpush.learners.learner import Block, Task
from dragpush.sparse.rows import row_at
from dragpush.sparse.table import DenseTable, add_row, weights_of, zero_table


class ClassSums:
    """A column for each label and, `with_rest`, a last one for all documents.

    In double precision, neither the order of the documents nor their division into blocks shows
    in single-precision weights. A method that depends on the order anyway can save the memory.
    """

    def __init__(self, task: Task, precise: bool, with_rest: bool) -> None:
        self.task = task
        columns = task.labels + with_rest
        self.table = zero_table(task.terms, columns, np.float64 if precise else np.float32)
        self.masses = np.zeros(columns)  # the documents' weights, summed

    def add(self, block: Block) -> None:
        _add_documents(self.task, block, self.table, self.masses)

    def plus(self, other: "ClassSums") -> "ClassSums":
        total = copy(self)
        total.table = self.table._replace(cells=self.table.cells + other.table.cells)
        total.masses = self.masses + other.masses
        return total

    def means(self) -> DenseTable:
        """Label k's centroid in column k, and the rest's in k + labels; zeros for no documents."""
        masses = np.append(self.masses[:-1], self.masses[-1] - self.masses[:-1])
        means = zero_table(self.task.terms, len(masses))
        _divide_sums(self.table, 1 / np.where(masses > 0, masses, np.inf), means)
        return means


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
