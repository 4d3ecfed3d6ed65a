"""Hyperplanes that were learned one by one, put on one scale."""

import numpy as np

from dragpush.jit.arrays import Doubles
from dragpush.learners.centroid import inverse_norms
from dragpush.sparse.table import DenseTable, Linear, scale_labels, squared_norms


def as_distances(normals: DenseTable, thresholds: Doubles) -> Linear:
    """Scores as signed distances from the planes, so that labels can be ranked. No yes or no
    changes."""
    factors = np.minimum(inverse_norms(squared_norms(normals)), 1e38)  # as single precision holds
    factors[factors == 0] = 1
    scale_labels(normals, factors)
    return Linear(normals, (-thresholds * factors).astype(np.float32))
