"""Quality figures."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dragpush.inputs.labels import Label
from dragpush.runtime.arrays import Doubles, Flags, Integers
from dragpush.runtime.label_sets import LabelSets


@dataclass(frozen=True)
class LabelQuality:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Evaluation:
    """Shares are fractions of 1. With several labels, `accuracy` asks for exactly the right set."""

    documents: int
    unanswered: int
    accuracy: float
    accuracy_error: float
    """One standard error, as is `micro_f1_error`."""
    micro_f1: float
    micro_f1_error: float
    macro_f1: float
    labels: dict[Label, LabelQuality]
    """Each label that the documents have or were given."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def headline(self, multilabel: bool) -> tuple[str, float, float]:
        """The one figure to compare models by: its name, value and standard error."""
        if multilabel:
            return "micro-F1", self.micro_f1, self.micro_f1_error
        return "accuracy", self.accuracy, self.accuracy_error


def evaluate(names: list[Label], truth: LabelSets, predicted: LabelSets) -> Evaluation:
    """Both sets hold places in `names`."""
    hits = is_among(predicted, truth)
    support, given, right = (
        np.bincount(ids, minlength=len(names))
        for ids in (truth.ids, predicted.ids, predicted.ids[hits])
    )
    precision, recall = _share(right, given), _share(right, support)
    f1 = _share(2 * right, given + support)
    seen = np.flatnonzero(given + support)

    twice_right = 2 * np.bincount(predicted.owners[hits], minlength=truth.documents)
    sizes = truth.sizes + predicted.sizes
    return Evaluation(
        truth.documents,
        int((predicted.sizes == 0).sum()),
        *_ratio((twice_right == sizes).astype(np.int64), np.ones(truth.documents, np.int64)),
        *_ratio(twice_right, sizes),
        macro_f1=float(f1[seen].sum() / max(len(seen), 1)),
        labels={
            names[k]: LabelQuality(
                float(precision[k]), float(recall[k]), float(f1[k]), int(support[k])
            )
            for k in seen
        },
    )


def is_among(predicted: LabelSets, truth: LabelSets) -> Flags:
    """For each predicted label, whether its document has it."""
    given, right = (sets.owners << 32 | sets.ids for sets in (predicted, truth))
    return np.isin(given, right, assume_unique=True)


def _share(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)


def _ratio(parts: Integers, wholes: Integers) -> tuple[float, float]:
    """Σ parts / Σ wholes over documents, and its standard error by the delta method."""
    total = max(int(wholes.sum()), 1)
    ratio = int(parts.sum()) / total
    return ratio, float(np.sqrt(np.square(parts - ratio * wholes).sum()) / total)
