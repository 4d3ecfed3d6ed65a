"""Quality figures."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from dragpush.decision.answers import Answers
from dragpush.inputs.labels import Label
from dragpush.runtime.arrays import Doubles, Integers
from dragpush.runtime.id_lists import IdLists

_CONFIDENCE_LEVELS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_CALIBRATION_BINS = 15


@dataclass(frozen=True)
class LabelQuality:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Coverage:
    """What `min_confidence` would do."""

    confidence: float
    sorted: float  # the share of documents that keep a label
    correct: float  # the share of the labels kept that are right


@dataclass(frozen=True)
class Estimate:
    """Quality on documents held out of training. It holds for text like the training text."""

    metric: str
    value: float
    error: float  # one standard error
    baseline: float  # of always guessing the commonest label
    documents: int
    coverage: list[Coverage]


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
    calibration_error: float | None = None
    """The mean gap between the given labels' probabilities and how often they are right."""
    coverage: list[Coverage] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def headline(self, multilabel: bool) -> tuple[str, float, float]:
        """The one figure to compare models by: its name, value and standard error."""
        if multilabel:
            return "micro-F1", self.micro_f1, self.micro_f1_error
        return "accuracy", self.accuracy, self.accuracy_error


def evaluate(names: list[Label], truth: IdLists, predicted: IdLists) -> Evaluation:
    """Both sets hold places in `names`."""
    hits = predicted.found_in(truth)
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


def evaluate_answers(names: list[Label], truth: IdLists, answers: Answers) -> Evaluation:
    """`evaluate`, with the figures that need probabilities."""
    hits, probabilities = answers.labels.found_in(truth), answers.probabilities
    firsts = probabilities[answers.labels.offsets[:-1][answers.labels.sizes > 0]]
    coverage = [
        Coverage(level, float((firsts >= level).sum() / truth.documents), float(hits[sure].mean()))
        for level in _CONFIDENCE_LEVELS
        if (sure := probabilities >= level).any()
    ]
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    gap = float(np.abs(np.bincount(bins, hits - probabilities)).sum() / max(len(hits), 1))
    return replace(evaluate(names, truth, answers.labels), calibration_error=gap, coverage=coverage)


def _share(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)


def _ratio(parts: Integers, wholes: Integers) -> tuple[float, float]:
    """Σ parts / Σ wholes over documents, and its standard error by the delta method."""
    total = max(int(wholes.sum()), 1)
    ratio = int(parts.sum()) / total
    return ratio, float(np.sqrt(np.square(parts - ratio * wholes).sum()) / total)
