"""The centroid classifier (Tan 2007, section 2)."""

import numpy as np

from dragpush.learners.learner import Block, Shape
from dragpush.options import Options
from dragpush.runtime.arrays import Doubles, Integers
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import row_at
from dragpush.runtime.table import Linear, Table, add_row, scale_labels, squared_norms, zero_table


class Centroid:
    def __init__(self, shape: Shape, options: Options) -> None:
        self.sums = zero_table(shape.terms, shape.labels)

    def start(self, block: Block) -> None:
        _sum_documents(self.sums, block)

    def next_pass(self) -> bool:
        return False

    def step(self, block: Block, visits: Integers) -> None:
        """The sums are all that there is to learn."""

    def finish(self) -> Linear:
        """Normalise each centroid (eq. 2), so that a score is a cosine (eq. 3)."""
        scale_labels(self.sums, inverse_norms(squared_norms(self.sums)))
        return Linear(self.sums, np.zeros(self.sums.labels, np.float32))


def inverse_norms(squares: Doubles) -> Doubles:
    """0 for a centroid with no terms, which is then similar to nothing."""
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)


@kernel
def _sum_documents(sums: Table, block: Block) -> None:
    """Eq. 1."""
    for index in range(len(block.labels)):
        add_row(sums, block.labels[index], row_at(block.rows, index), block.weights[index])
