"""The scikit-learn classes, beside those that they would replace."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestCentroid
from sklearn.svm import LinearSVC

from benchmarks.corpora import Split
from benchmarks.interfaces import Race
from benchmarks.script import pipeline
from dragpush import sklearn as ours

REFINED = (
    ours.ExactDragPushingClassifier,
    ours.DragPushingClassifier,
    ours.LargeMarginDragPushingClassifier,
    ours.GeneralizedCentroidClassifier,
    ours.TangentClassifier,
)


def races(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    pair = ours.TextClassifier().fit(*training), pipeline().fit(*training)
    yield _race(pair, "fit", *training)
    yield _race(pair, "predict", test.texts)

    pair = ours.TextVectorizer(features="words"), TfidfVectorizer()
    pair[0].fit(training.texts)
    matrix = pair[1].fit_transform(training.texts)
    yield _race(pair, "fit_transform", training.texts)
    yield _race(pair, "transform", test.texts)

    data, unseen = (matrix, training.labels), pair[1].transform(test.texts)
    if matrix.shape[0] * matrix.shape[1] < 2**28:  # NearestCentroid makes the matrix dense
        yield _race((ours.CentroidClassifier(), NearestCentroid()), "fit", *data)
    svm = LinearSVC().fit(*data)
    fit = partial(svm.fit, *data)
    for kind in (ours.CentroidClassifier, *REFINED):
        yield f"{kind.__name__}.fit, against LinearSVC", partial(kind().fit, *data), fit
    yield _race((REFINED[0]().fit(*data), svm), "predict", unseen)  # all six share this code


def _race(pair: tuple[Any, Any], method: str, *arguments: object) -> Race:
    own, peer = (partial(getattr(estimator, method), *arguments) for estimator in pair)
    return f"{type(pair[0]).__name__}.{method}", own, peer
