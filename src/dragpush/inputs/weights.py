"""How much each training document counts, with scikit-learn's meaning for both options."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from dragpush.errors import DragpushError, listed
from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Encoded
from dragpush.jit.arrays import Doubles

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


def is_weight(value: Any) -> bool:
    """Whether the value is a finite number, 0 or more."""
    try:
        return 0 <= float(value) < math.inf
    except (TypeError, ValueError, OverflowError):
        return False


def sample_weights(given: Any, documents: int) -> Doubles:
    """A caller's `sample_weight`, checked; ones if it is None."""
    if given is None:
        return np.ones(documents)
    values = as_list(given, "sample_weight")
    if len(values) != documents:
        raise DragpushError(
            f"There are {documents:,} texts but {len(values):,} sample weights. "
            "Give one weight per text."
        )
    return as_weights(values, "sample_weight[{}]".format)


def as_weights(values: list[Any], name_at: Callable[[int], str]) -> Doubles:
    """The values as checked weights. `name_at` says what the user calls the one at a position."""
    for position, value in enumerate(values):
        if not is_weight(value):
            shown = f'"{value}"' if isinstance(value, str) else value
            blank = value is None or not str(value).strip()
            raise DragpushError(
                f"{name_at(position)} is {'blank' if blank else shown}. "
                "A weight must be a number, 0 or more, such as 2 or 0.5."
            )
    return np.fromiter(map(float, values), np.float64, len(values))


def scaled(weights: Doubles) -> Doubles:
    """The weights times a power of two, which rounds nothing, so that sums cannot overflow."""
    return np.asarray(np.ldexp(weights, 1 - math.frexp(weights.max())[1]))


def class_weights(
    given: ClassWeight, labels: Encoded, weights: Doubles, multilabel: bool
) -> Doubles:
    """A factor for each label. For multi-label data, it weighs the label against the rest."""
    if given is None:
        return np.ones(len(labels.names))
    if isinstance(given, Mapping):
        for name, factor in given.items():
            if name not in labels.names:
                raise DragpushError(
                    f"class_weight names {name!r}, which no document has. "
                    f"The labels are: {listed(map(repr, labels.names))}."
                )
            if multilabel and is_weight(factor) and not 1e-6 <= float(factor) <= 1e6:
                raise DragpushError(
                    f"class_weight[{name!r}] is {factor!r}. With several labels per document, it "
                    "must be from 0.000001 to 1,000,000."
                )
        as_weights(list(given.values()), lambda place: f"class_weight[{list(given)[place]!r}]")
        return np.array([given.get(name, 1.0) for name in labels.names], np.float64)
    if not isinstance(given, str) or given != "balanced":
        raise DragpushError(
            f'class_weight must be "balanced" or a dict from label to weight, not {given!r}.'
        )
    totals = np.bincount(labels.sets.ids, weights[labels.sets.owners], len(labels.names))
    others = np.maximum(weights.sum() - totals, totals) if multilabel else totals.mean()
    return np.asarray(others / np.where(totals > 0, totals, np.inf), np.float64)
