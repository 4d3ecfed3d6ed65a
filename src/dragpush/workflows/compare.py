"""Every method and a linear SVM on the same data."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import spell_out
from dragpush.features.corpus import count_corpus
from dragpush.fitting.folds import assign_folds
from dragpush.inputs.labels import Encoded, encode_labels, is_multilabel, match_labels, usable_rows
from dragpush.inputs.texts import ListTexts, Texts
from dragpush.learners import LEARNERS
from dragpush.metrics import Evaluation, evaluate
from dragpush.options import Options
from dragpush.runtime.errors import DragpushError, silenced
from dragpush.runtime.id_lists import join_lists, lists_of_matrix, one_each
from dragpush.runtime.progress import listening, tracked
from dragpush.training import train

BASELINE = "LinearSVC"

Predictor = Callable[[Texts], list[Any]]
Trainer = Callable[["Sample"], Predictor]


class Sample(NamedTuple):
    texts: Texts
    labels: Encoded

    def take(self, rows: Any) -> "Sample":
        return Sample(self.texts.take(rows), self.labels.take(rows))


class Result(NamedTuple):
    method: str
    evaluation: Evaluation  # of all folds' predictions together
    train_seconds: float  # for one fold, from text to model
    predict_seconds: float

    def as_dict(self) -> dict[str, Any]:
        """Flat, with the figures that every method has."""
        left_out = ("evaluation", "labels", "coverage", "calibration_error")
        figures = self._asdict() | self.evaluation.as_dict()
        return {name: value for name, value in figures.items() if name not in left_out}


def compare(
    data: Sample, test: Sample | None, folds: int, options: Options
) -> tuple[list[Result], bool]:
    """The results, best first, and whether the data is multi-label."""
    multilabel = is_multilabel(data.labels, options.multilabel)
    data = data.take(usable_rows(data.labels, multilabel))
    if test:
        test = test.take(usable_rows(test.labels, multilabel))
        splits = [(data, test._replace(labels=match_labels(test.labels, data.labels.names)))]
    else:
        splits = list(_cross_validation(data, folds, options))

    options = replace(options, multilabel=multilabel)
    trainers = {method: _dragpush(replace(options, method=method)) for method in LEARNERS}
    results = [
        _measure(name, trainer, splits)
        for name, trainer in tracked(
            "Comparing", (trainers | {BASELINE: _svm(multilabel)}).items(), len(trainers) + 1
        )
    ]
    results.sort(key=lambda result: -result.evaluation.headline(multilabel)[1])
    return results, multilabel


def _cross_validation(
    data: Sample, folds: int, options: Options
) -> Iterator[tuple[Sample, Sample]]:
    if folds < 2:
        raise DragpushError(f"Cross-validation needs 2 folds or more, not {folds}.")
    keys = count_corpus(data.texts, replace(options, features="words")).keys
    assigned = assign_folds(keys, data.labels.sets, folds, options.seed)
    for fold in range(folds):
        held_out = assigned == fold
        training = data.take(np.flatnonzero(~held_out))
        if not held_out.any() or len(set(training.labels.sets.ids)) < min(
            2, len(data.labels.names)
        ):
            raise DragpushError(
                f"There are too few different texts for {folds} folds. Use fewer, or a test file."
            )
        yield training, data.take(np.flatnonzero(held_out))


def _measure(name: str, trainer: Trainer, splits: list[tuple[Sample, Sample]]) -> Result:
    # Imports and kernels load here, outside the timing.
    toy = Sample(ListTexts(["red apple", "green pear"]), encode_labels(["a", "b"], 2))
    predicted, seconds = [], []
    with listening(None):
        trainer(toy)(toy.texts)
        for training, test in splits:
            start = perf_counter()
            with silenced():
                predictor = trainer(training)
            trained = perf_counter()
            answers = predictor(test.texts)
            seconds.append((trained - start, perf_counter() - trained))
            predicted.append(match_labels(encode_labels(answers, len(answers)), test.labels.names))
    truth = join_lists([test.labels.sets for _, test in splits])
    evaluation = evaluate(predicted[0].names, truth, join_lists([each.sets for each in predicted]))
    return Result(name, evaluation, *np.median(seconds, axis=0).tolist())


def _dragpush(options: Options) -> Trainer:
    def trainer(sample: Sample) -> Predictor:
        min_df = min(options.min_df, len(sample.texts) - 1)  # so that the toy sample trains too
        return train(sample.texts, sample.labels, **asdict(replace(options, min_df=min_df))).predict

    return trainer


def _svm(multilabel: bool) -> Trainer:
    """scikit-learn's usual pipeline, with sublinear TF-IDF and one-letter words."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def trainer(sample: Sample) -> Predictor:
        names, sets, _ = sample.labels
        targets, svm = sets.ids.astype(np.int64), LinearSVC(random_state=0)
        if multilabel:
            # A spare column, because scikit-learn takes a single one for a single-label target.
            targets = np.zeros((sets.documents, len(names) + 1), bool)
            targets[sets.owners, sets.ids] = True
            svm = OneVsRestClassifier(svm)
        pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+"), svm)
        with warnings.catch_warnings(action="ignore"):  # about labels that a fold lacks
            pipeline.fit(sample.texts.strings(), targets)

        def predictor(texts: Texts) -> list[Any]:
            given = pipeline.predict(texts.strings())
            found = lists_of_matrix(given) if multilabel else one_each(given)
            return spell_out(found, names, multilabel)

        return predictor

    return trainer
