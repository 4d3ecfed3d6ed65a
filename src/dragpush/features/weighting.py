"""Counts to TF-IDF vectors of length 1."""

import math
from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import Floats, Ids, double, single
from dragpush.runtime.kernel import inline, kernel
from dragpush.runtime.rows import Rows, row_at

_SUBLINEAR = np.concatenate([[0], 1 + np.log(np.arange(1, 256))]).astype(np.float32)


class Weighting(NamedTuple):
    idf: Floats
    sublinear_tf: bool


def inverse_frequencies(frequencies: Ids, documents: int) -> Floats:
    """Tan 2007, eq. 4."""
    return np.log(documents / frequencies + 0.01).astype(np.float32)


@kernel
def weigh(rows: Rows, weighting: Weighting) -> None:
    for index in range(len(rows.offsets) - 1):
        terms, values = row_at(rows, index)
        squares = 0.0
        for i in range(len(terms)):
            tf = _sublinear(values[i]) if weighting.sublinear_tf else values[i]
            values[i] = tf * weighting.idf[terms[i]]
            squares += double(values[i]) * values[i]
        scale = single(1 / math.sqrt(squares))
        for i in range(len(terms)):
            values[i] *= scale


@inline
def _sublinear(count: float) -> float:
    if count < len(_SUBLINEAR):
        return single(_SUBLINEAR[np.uint32(count)])
    return single(1 + math.log(double(count)))
