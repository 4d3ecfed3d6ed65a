"""The sum of each label's documents (Tan 2007, eq. 1), which every method starts from."""

from copy import copy

import numpy as np

from dragpush.learners.learner import Block, Task
from dragpush.runtime.arrays import Doubles, Floats, double, signed, unsigned
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import row_at
from dragpush.runtime.table import DenseTable, add_row, get_weight, zero_table

_TILE = 128  # terms transposed at a time, so that they stay in the cache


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

    def means(self) -> Floats:
        """Labels × 2 × terms: the centroids of each label and of the rest, or zeros for none."""
        masses = np.column_stack([self.masses[:-1], self.masses[-1] - self.masses[:-1]])
        means = np.empty((self.task.labels, 2, self.task.terms), np.float32)
        _divide_sums(self.table, 1 / np.where(masses > 0, masses, np.inf), means)
        return means


@kernel
def _divide_sums(sums: DenseTable, shares: Doubles, means: Floats) -> None:
    labels = len(means)
    for start in range(0, sums.terms, _TILE):
        for label in range(labels):
            for term in range(start, min(start + _TILE, sums.terms)):
                own = get_weight(sums, term, label)
                means[label, 0, unsigned(term)] = own * shares[label, 0]
                rest = get_weight(sums, term, labels) - own
                means[label, 1, unsigned(term)] = rest * shares[label, 1]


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
