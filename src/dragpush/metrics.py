"""Quality figures."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dragpush.inputs.labels import Label
from dragpush.runtime.arrays import Doubles, Integers


@dataclass(frozen=True)
class LabelQuality:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Evaluation:
    """Shares are fractions of 1. A document that got no label counts as wrong."""

    documents: int
    unanswered: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    labels: dict[Label, LabelQuality]
    """Each label that the documents have or were given."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(names: list[Label], truth: Integers, predicted: Integers) -> Evaluation:
    """Both arrays hold places in `names`; a negative prediction is no answer."""
    support = np.bincount(truth, minlength=len(names))
    given = np.bincount(predicted[predicted >= 0], minlength=len(names))
    right = np.bincount(truth[truth == predicted], minlength=len(names))
    precision, recall = _share(right, given), _share(right, support)
    f1 = _share(2 * right, given + support)
    seen = np.flatnonzero(given + support)
    return Evaluation(
        documents=len(truth),
        unanswered=int(len(truth) - given.sum()),
        accuracy=float(right.sum() / len(truth)),
        micro_f1=float(2 * right.sum() / (given.sum() + support.sum())),
        macro_f1=float(f1[seen].mean()),
        labels={
            names[k]: LabelQuality(
                float(precision[k]), float(recall[k]), float(f1[k]), int(support[k])
            )
            for k in seen
        },
    )


def _share(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)
