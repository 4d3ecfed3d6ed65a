"""How much each training document counts, with scikit-learn's meaning for both options."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Encoded
from dragpush.runtime.arrays import Doubles
from dragpush.runtime.errors import DragpushError, listed

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


def is_weight(value: Any) -> bool:
    try:
        return 0 <= float(value) < math.inf
    except (TypeError, ValueError, OverflowError):
        return False


def sample_weights(given: Any, documents: int) -> Doubles:
    if given is None:
        return np.ones(documents)
    values = as_list(given, "sample_weight")
    if len(values) != documents:
        raise DragpushError(
            f"There are {documents:,} texts but {len(values):,} sample weights. "
            "Give one weight per text."
        )
    for position, value in enumerate(values):
        if not is_weight(value):
            raise DragpushError(
                f"sample_weight[{position}] is {value!r}. A weight must be a number, 0 or more."
            )
    return np.array(values, np.float64)


def class_weights(given: ClassWeight, labels: Encoded, weights: Doubles) -> Doubles:
    """A factor for each label. Every document here has a label."""
    if given is None:
        return np.ones(len(labels.names))
    if isinstance(given, Mapping):
        for name, factor in given.items():
            if name not in labels.names:
                raise DragpushError(
                    f"class_weight names {name!r}, which no document has. "
                    f"The labels are: {listed(map(repr, labels.names))}."
                )
            if not is_weight(factor):
                raise DragpushError(
                    f"class_weight[{name!r}] is {factor!r}. A weight must be a number, 0 or more."
                )
        return np.array([given.get(name, 1.0) for name in labels.names], np.float64)
    if not isinstance(given, str) or given != "balanced":
        raise DragpushError(
            f'class_weight must be "balanced" or a dict from label to weight, not {given!r}.'
        )
    totals = np.bincount(labels.ids, weights, len(labels.names))
    return np.asarray(totals.mean() / np.where(totals > 0, totals, np.inf), np.float64)
