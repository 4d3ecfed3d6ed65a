"""Making a learned model small, at no measurable cost to its quality."""

import math
from typing import NamedTuple

import numpy as np

from dragpush.features.fitting import Weighed
from dragpush.features.memory import Memory
from dragpush.features.vectorizer import Vectorizer
from dragpush.learners import LEARNERS
from dragpush.options import Options
from dragpush.runtime.arrays import Floats
from dragpush.runtime.rounding import grid_for, round_weights, shortened
from dragpush.runtime.table import DenseTable, Table

_FACTOR_BITS, _MOMENT_BITS = 8, 5
# Times the tolerance, where more terms, or memory and speed, are worth more than precision.
_UNDER_A_SIZE_LIMIT, _IN_A_SPARSE_TABLE = 5, 10


class Compact(NamedTuple):
    vectorizer: Vectorizer
    memory: Memory
    losses: Floats  # of each label's mean score, for the bias to make up


def tolerance_for(options: Options, sparse: bool = False) -> float:
    """How far rounding may move a score."""
    usual = LEARNERS[options.method].tolerance
    if sparse:  # a low cost keeps the weights small
        return usual * _IN_A_SPARSE_TABLE * min(math.sqrt(4 * (options.cost or 1)), 1)
    return usual * (_UNDER_A_SIZE_LIMIT if options.max_size else 1)


def compact(weighed: Weighed, table: Table, documents: int, options: Options) -> Compact:
    """It rounds a dense table in place; a sparse one was rounded as it was learned."""
    moments, vectorizer = weighed.moments(), weighed.vectorizer()
    losses = np.zeros(table.labels, np.float32)
    if options.features == "paper" and not options.max_size:  # which is for exact reproduction
        return Compact(vectorizer, Memory(moments, weighed.dropped), losses)
    if isinstance(table, DenseTable):
        losses = round_weights(table, grid_for(moments, documents, tolerance_for(options)))
    factors = shortened(vectorizer.weighting.factors, _FACTOR_BITS)
    vectorizer.weighting = vectorizer.weighting._replace(factors=factors)
    return Compact(vectorizer, Memory(shortened(moments, _MOMENT_BITS), weighed.dropped), losses)
