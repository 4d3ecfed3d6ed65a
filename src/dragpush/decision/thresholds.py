"""How sure an answer must be: a confidence for each label, or one that gives a precision."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from dragpush.errors import DragpushError
from dragpush.inputs.labels import Label, find_label
from dragpush.jit.arrays import Doubles, Flags
from dragpush.options import checked

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
# One number for all labels, or one for each label named. The key None stands for the others.
MinConfidence = float | Mapping[Any, float]
# Confidences, ascending, each with how often the held-out answers from there up were right.
Precisions = list[tuple[Share, Share]]

_STANDARD_ERRORS = 1.0  # of caution, since the lowest threshold that passes is partly luck
_STEPS = 25  # that are kept while the share of errors falls by a factor of e


def measure_precisions(probabilities: Doubles, right: Flags) -> Precisions:
    """From the probability of each held-out answer, and whether it was right."""
    order = np.argsort(-probabilities, kind="stable")
    levels = np.floor(probabilities[order] * 1e6) / 1e6
    answers = np.flatnonzero(np.diff(levels, append=-1)) + 1  # equal ones cannot be parted
    hits, z = np.cumsum(right[order])[answers - 1], _STANDARD_ERRORS
    spread = z * np.sqrt(hits * (answers - hits) / answers + z * z / 4)
    bounds = ((hits + z * z / 2 - spread) / (answers + z * z))[::-1]  # Wilson's, from below
    steps = np.maximum.accumulate(np.floor(-_STEPS * np.log1p(-bounds)))
    kept = np.flatnonzero(np.diff(steps, prepend=-1))
    return list(
        zip(levels[answers - 1][::-1][kept].tolist(), bounds[kept].round(5).tolist(), strict=True)
    )


def thresholds_for(
    labels: list[Label],
    precisions: Precisions,
    min_confidence: MinConfidence,
    precision: float | None,
) -> Doubles:
    """For each label, the probability that it needs in order to meet both demands."""
    given = by_label(min_confidence)
    thresholds = np.full(len(labels), checked("min_confidence", given.get(None, 0)))
    for label, least in given.items():
        if label is not None:
            thresholds[find_label(label, labels)] = checked("min_confidence", least)
    if precision is None:
        return thresholds
    return thresholds.clip(_threshold_for(checked("precision", precision), precisions))


def by_label(min_confidence: MinConfidence) -> Mapping[Any, float]:
    """One number for all labels goes under the key None."""
    return min_confidence if isinstance(min_confidence, Mapping) else {None: min_confidence}


def _threshold_for(precision: float, precisions: Precisions) -> float:
    for threshold, reached in precisions:
        if reached >= precision:
            return threshold
    if not precisions:
        raise DragpushError(
            "This model has no held-out answers to choose a threshold by. That takes a "
            "hold-out and 5 different texts per label or, in dragpush label, 120 marks. Until "
            "then, give a minimum confidence instead."
        )
    best = math.floor(1000 * max(reached for _, reached in precisions)) / 1000
    raise DragpushError(
        f"At no confidence were the held-out answers surely right {100 * precision:g}% of the "
        f"time. Ask for a precision of {best:g} or less, or train on more or cleaner labels."
    )
