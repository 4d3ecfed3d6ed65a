"""The kernels of ranked search."""

import numpy as np

from dragpush.jit.arrays import Floats, Integers
from dragpush.jit.kernel import kernel
from dragpush.sparse.rows import Row, Rows, row_at

_STRIPE = 1024


@kernel
def add_rows(matrix: Rows, mix: Row, total: Floats) -> None:
    """total += Σ mix.values[i] · row mix.terms[i]. Over an inverted index, that scores a query."""
    for i in range(len(mix.terms)):
        places, values = row_at(matrix, mix.terms[i])
        weight = mix.values[i]
        for j in range(len(places)):
            total[places[j]] += weight * values[j]


def reaching_the_top(values: Floats, count: int) -> Integers:
    """The places of positive values that include the `count` largest, and few others."""
    floor = np.finfo(np.float32).tiny
    if 0 < count <= _STRIPE < len(values):
        # Each column's maximum is a different value, so `count` of them bound the top from below.
        maxima = values[: len(values) // _STRIPE * _STRIPE].reshape(-1, _STRIPE).max(axis=0)
        floor = max(floor, np.partition(maxima, -count)[-count])
    return np.flatnonzero(values >= floor)
