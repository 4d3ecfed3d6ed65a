"""Rounding weights, which prunes the faint ones and lets the rest compress."""

from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Floats, Ids, single
from dragpush.jit.kernel import kernel
from dragpush.sparse.table import DenseTable, weights_of

_COARSEST = 2.0  # times the tolerance: the largest step
_SPLITTER = 2**16 + 1  # Veltkamp's, for the upper 8 of a float's 24 significant bits


class Grid(NamedTuple):
    """How coarsely to round each term's weights."""

    steps: Floats  # its weights become multiples of this power of two
    means: Floats  # its mean value in a training document

    def take(self, terms: Ids) -> "Grid":
        """The grid of those terms."""
        return Grid(self.steps[terms], self.means[terms])


def grid_for(moments: Floats, documents: int, tolerance: float) -> Grid:
    """The steps that move a training document's score by about `tolerance`, root mean square.

    Rounding to a step s adds an error of variance s²/12, which a term passes on in proportion to
    its mass. Bits are fewest when each term adds the same, so rare terms get coarse steps.
    """
    sums, mass = moments.T
    allowed = np.float32(12 * tolerance**2 * documents / len(mass))
    # The weights that a large step would erase mostly have one sign, so their errors add up.
    steps = np.minimum(
        np.sqrt(allowed / (mass + np.float32(1e-12))), np.float32(_COARSEST * tolerance)
    )
    return Grid(shortened(steps, bits=1), sums / np.float32(documents))


def shortened(values: Floats, bits: int) -> Floats:
    """Each value with only that many significant bits."""
    spare = np.uint32(1 << (24 - bits))
    return ((values.view(np.uint32) + spare // 2) & ~(spare - 1)).view(np.float32)


def round_weights(table: DenseTable, grid: Grid) -> Floats:
    """Round a table in place. Returns what each label's score lost for the mean document."""
    losses = np.zeros(table.labels, np.float32)
    _round(table, grid, losses)
    return losses


@kernel
def _round(table: DenseTable, grid: Grid, losses: Floats) -> None:
    for term in range(table.terms):
        weights = weights_of(table, term)
        step, mean = grid.steps[term], grid.means[term]
        inverse = single(1) / step
        for label in range(table.labels):
            rounded = np.rint(weights[label] * inverse) * step
            spread = rounded * single(_SPLITTER)
            rounded = spread - (spread - rounded) + single(0)  # never −0, which a file would lose
            losses[label] += (weights[label] - rounded) * mean
            weights[label] = rounded
