"""Quality figures."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from dragpush.decision.answers import Answers
from dragpush.decision.drift import Drift, Traffic
from dragpush.decision.predictor import Predictor
from dragpush.errors import listed, notices
from dragpush.execution.overlap import overlapped
from dragpush.execution.progress import listening
from dragpush.inputs.labels import (
    Encoded,
    Label,
    check_usable,
    label_order,
    match_labels,
    rows_with_labels,
)
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Flags, Integers
from dragpush.sparse.id_lists import IdLists

_CONFIDENCE_LEVELS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_CALIBRATION_BINS = 15


@dataclass(frozen=True)
class LabelQuality:
    """The figures for one label."""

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
class Accepted:
    """What a threshold does to the answers that give one label, or to all answers."""

    min_confidence: float | None  # None for all answers, where the labels' thresholds differ
    answers: int
    sorted: float  # the share of those that reach it
    precision: float | None  # the share of the latter that are right


@dataclass(frozen=True)
class Estimate:
    """Quality on documents held out of training. It holds for text like the training text."""

    metric: str
    value: float
    error: float  # one standard error
    baseline: float  # of always guessing the commonest label
    documents: int
    coverage: list[Coverage]
    split: Literal["random", "time", "group"] = "random"  # how those documents were chosen

    @property
    def beats_guessing(self) -> bool:
        """Whether the 95% interval lies above the baseline."""
        return self.value - 1.96 * self.error > self.baseline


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
    accepted: Accepted | None = None
    """With `min_confidence` or `precision`: what that does to all answers, and to each label's."""
    accepted_by_label: dict[Label, Accepted] = field(default_factory=dict)
    drift: Drift | None = None
    """How the texts compare with those held out in training, if any were."""

    def as_dict(self) -> dict[str, Any]:
        """The figures in JSON's types."""
        return asdict(self)

    def headline(self, multilabel: bool) -> tuple[str, float, float]:
        """The one figure to compare models by: its name, value and standard error."""
        if multilabel:
            return "micro-F1", self.micro_f1, self.micro_f1_error
        return "accuracy", self.accuracy, self.accuracy_error


class Evaluator:
    """The counts behind an `Evaluation`, which grow a batch of documents at a time."""

    def __init__(self, thresholds: Doubles | None = None) -> None:
        self._thresholds = thresholds  # for each of the model's labels
        self._accepted = np.zeros((2, 0 if thresholds is None else len(thresholds)), np.int64)
        self.documents = self._unanswered = 0
        self._exact, self._micro = _Ratio(), _Ratio()
        self._by_label = np.zeros((3, 0), np.int64)  # true, given, and rightly given
        self._by_level = np.zeros((len(_CONFIDENCE_LEVELS), 3), np.int64)
        self._gaps: Doubles | None = None  # for each bin of probabilities

    def add(self, truth: IdLists, predicted: IdLists) -> Flags:
        """Count a batch of predicted labels, and return which of them are right."""
        hits = predicted.found_in(truth)
        uses = truth.ids, predicted.ids, predicted.ids[hits]
        known = self._by_label.shape[1]
        labels = max(known, *(int(ids.max(initial=0)) + 1 for ids in uses))
        self._by_label = np.pad(self._by_label, ((0, 0), (0, labels - known)))
        self._by_label += [np.bincount(ids, minlength=labels) for ids in uses]

        twice_right = 2 * np.bincount(predicted.owners[hits], minlength=truth.documents)
        sizes = truth.sizes + predicted.sizes
        self._exact.add((twice_right == sizes).astype(np.int64), np.ones_like(sizes))
        self._micro.add(twice_right, sizes)
        self.documents += truth.documents
        self._unanswered += int((predicted.sizes == 0).sum())
        return hits

    def add_answers(self, truth: IdLists, answers: Answers) -> None:
        """Count a batch of answers, including what needs their probabilities."""
        hits, probabilities = self.add(truth, answers.labels), answers.probabilities
        firsts = best_probabilities(answers)
        for counts, level in zip(self._by_level, _CONFIDENCE_LEVELS, strict=True):
            sure = probabilities >= level
            counts += [(firsts >= level).sum(), sure.sum(), hits[sure].sum()]
        if self._thresholds is not None:
            ids, labels = answers.labels.ids, len(self._thresholds)
            sure = probabilities >= self._thresholds[ids]
            self._accepted += [
                np.bincount(ids[own], minlength=labels) for own in (sure, sure & hits)
            ]
        bins = bin_of(probabilities, _CALIBRATION_BINS)
        gaps = np.bincount(bins, hits - probabilities, _CALIBRATION_BINS).astype(np.float64)
        self._gaps = gaps if self._gaps is None else self._gaps + gaps

    def evaluation(self, names: list[Label]) -> Evaluation:
        """The figures so far. The ids that were added are places in `names`."""
        support, given, right = self._by_label
        precision, recall = _share(right, given), _share(right, support)
        f1 = _share(2 * right, given + support)
        seen = np.flatnonzero(given + support)
        gap = None if self._gaps is None else float(np.abs(self._gaps).sum() / max(given.sum(), 1))
        return Evaluation(
            self.documents,
            self._unanswered,
            *self._exact.value_and_error(),
            *self._micro.value_and_error(),
            macro_f1=math.fsum(f1[seen]) / max(len(seen), 1),
            labels={
                names[k]: LabelQuality(
                    float(precision[k]), float(recall[k]), float(f1[k]), int(support[k])
                )
                for k in seen
            },
            calibration_error=gap,
            coverage=[
                Coverage(level, answered / self.documents, hits / sure)
                for level, (answered, sure, hits) in zip(
                    _CONFIDENCE_LEVELS, self._by_level.tolist(), strict=True
                )
                if sure
            ],
            **self._acceptance(names),
        )

    def _acceptance(self, names: list[Label]) -> dict[str, Any]:
        if self._thresholds is None:
            return {}

        def accepted(labels: Integers) -> Accepted:
            levels, answers = set(thresholds[labels].tolist()), int(given[labels].sum())
            sure, right = self._accepted[:, labels].sum(axis=1).tolist()
            level = levels.pop() if len(levels) == 1 else None
            return Accepted(level, answers, sure / max(answers, 1), right / sure if sure else None)

        thresholds, given = self._thresholds, self._by_label[1]
        used = np.flatnonzero(given)
        return {
            "accepted": accepted(used),
            "accepted_by_label": {names[k[0]]: accepted(k) for k in used[:, None]},
        }


def quality_of(names: list[Label], truth: IdLists, given: IdLists | Answers) -> Evaluation:
    """Compare labels, or answers with probabilities, to the truth. Ids are places in `names`."""
    evaluator = Evaluator()
    if isinstance(given, Answers):
        evaluator.add_answers(truth, given)
    else:
        evaluator.add(truth, given)
    return evaluator.evaluation(names)


def error_over_units(truth: IdLists, predicted: IdLists, units: Integers) -> float:
    """The standard error of micro-F1, which with one label each is the accuracy, where documents
    that share a unit rise and fall together.

    A small sample that was lucky also shows too little spread, and a perfect one none. So the error
    is widened until 1.96 of them reach both ends of Wilson's interval.
    """
    right = predicted.filtered(predicted.found_in(truth)).sizes
    parts, wholes, errors = 2 * right, truth.sizes + predicted.sizes, []
    for owners in (np.arange(len(units)), units):
        (ratio := _Ratio()).add(
            *(np.bincount(owners, each).astype(np.int64) for each in (parts, wholes))
        )
        errors.append(ratio.value_and_error()[1])
    count = int(np.count_nonzero(np.bincount(units)))
    if count < len(units):  # few units show too little spread; this is about Student's t over 1.96
        errors[1] *= 1 + 1.7 / max(count - 1, 1) + 6 / max(count - 1, 1) ** 3
    value, error = ratio.value_and_error()[0], max(errors)
    size = value * (1 - value) / error**2 if error else count  # of as telling a plain sample
    spread = math.sqrt(size * value * (1 - value) + 1.96**2 / 4)
    return min(max((1.96 * abs(value - 0.5) + spread) / (size + 1.96**2), error), 0.5)


def best_probabilities(answers: Answers) -> Doubles:
    """The probability of each document's first label, for those that were given one."""
    return answers.probabilities[answers.labels.offsets[:-1][answers.labels.sizes > 0]]


def bin_of(probabilities: Doubles, bins: int) -> Integers:
    """Which of that many equal bins each probability falls in."""
    return np.minimum(probabilities * bins, bins - 1).astype(np.int64)


def _share(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)


class _Ratio:
    """Σ parts / Σ wholes over documents, and its standard error by the delta method."""

    def __init__(self) -> None:
        self._sums = np.zeros(5, np.int64)

    def add(self, parts: Integers, wholes: Integers) -> None:
        self._sums += [parts.sum(), wholes.sum(), parts @ parts, parts @ wholes, wholes @ wholes]

    def value_and_error(self) -> tuple[float, float]:
        part, whole, parts_squared, products, wholes_squared = self._sums.tolist()
        whole = max(whole, 1)
        # Σ (part - ratio × whole)², times whole², in Python's integers so that nothing cancels.
        spread = parts_squared * whole**2 - 2 * products * part * whole + wholes_squared * part**2
        return part / whole, math.sqrt(spread) / whole**2


class ScoredBatch(NamedTuple):
    """The rows of a batch that have a right answer."""

    numbers: Integers  # among all the rows, from 1
    texts: Texts
    names: list[Label]  # the model's labels, then the others so far
    truth: IdLists
    answers: Answers


class Evaluated(NamedTuple):
    """The figures, and the names for the label ids in every batch."""

    names: list[Label]
    evaluation: Evaluation
    rows: int  # that were read, with or without a right answer


def evaluate_batches(
    predictor: Predictor,
    batches: Iterable[tuple[Texts, Encoded]],
    thresholds: Doubles | None,
    threads: int | None,
    observers: Sequence[Callable[[ScoredBatch], None]] = (),
    spellings: Callable[[], dict[Label, Label]] = dict,
) -> Evaluated:
    """Compare answers with labels. At the end, `spellings` renames labels new to the model."""
    known = names = predictor.names
    evaluator, read, traffic = Evaluator(thresholds), 0, Traffic()

    def answered(
        batch: tuple[Texts, Encoded], share: int
    ) -> tuple[Texts, Encoded, Integers, Answers]:
        texts, labels = batch
        rows = rows_with_labels(labels, predictor.multilabel)
        texts = texts.take(rows) if len(rows) < len(texts) else texts
        return texts, labels, rows, predictor.answers(texts, predictor.threads_for(share, threads))

    for texts, labels, rows, answers in overlapped(answered, batches, threads):
        names, truth = match_labels(labels, names)[:2]
        truth = truth.take(rows) if len(rows) < truth.documents else truth
        evaluator.add_answers(truth, answers)
        traffic += predictor.traffic(answers.labels.ids, answers.support, texts)
        with listening(None):  # progress is that of the files, not of each batch
            for observe in observers:
                observe(ScoredBatch(read + rows + 1, texts, names, truth, answers))
        read += labels.sets.documents

    usual = spellings()
    names = [*known, *(usual.get(name, name) for name in names[len(known) :])]
    if unknown := sorted(names[len(known) :], key=label_order):
        notices.warning("The model has never seen these labels: %s.", listed(unknown))
    check_usable(evaluator.documents, read)
    result = evaluator.evaluation(names)
    ordered = {name: result.labels[name] for name in (*known, *unknown) if name in result.labels}
    return Evaluated(names, replace(result, labels=ordered, drift=predictor.drift(traffic)), read)
