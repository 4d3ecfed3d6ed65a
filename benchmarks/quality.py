"""The defaults beside the best of scikit-learn: on every corpus, and on awkward training data."""

import argparse
import logging
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import dragpush
from benchmarks import debian
from benchmarks.corpora import Split, read_split
from benchmarks.report import print_table

CORPORA = [
    *("20ng", "r8", "r52", "ohsumed-single", "banking77", "clinc150", "sms-spam"),
    *("thucnews-titles", "sib200-ru", "sib200-hi", "reuters", "ohsumed", "goemotions", "cooking"),
]
AWKWARD_CORPORA = ["20ng", "r8", "ohsumed-single", "banking77"]
SHORT_TEXT_BYTES = 500
DRAWS = 3


def pairs() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))


def peer_scores(training: Split, test: Split) -> tuple[float, float | None]:
    """The best of three feature sets and, for several labels, its best with a tuned threshold."""
    candidates = [TfidfVectorizer(), pairs()]
    if 1e6 * training.megabytes / len(training.texts) < SHORT_TEXT_BYTES:
        characters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5))
        candidates.append(make_union(pairs(), characters))
    if not training.multilabel:
        pipelines = (make_pipeline(each, LinearSVC()).fit(*training) for each in candidates)
        return max(pipeline.score(*test) for pipeline in pipelines), None
    binarizer, plain, tuned = MultiLabelBinarizer().fit(training.labels + test.labels), [], []
    truth = binarizer.transform(test.labels).ravel()
    for each in candidates:
        pipeline = make_pipeline(each, OneVsRestClassifier(LinearSVC()))
        pipeline.fit(training.texts, binarizer.transform(training.labels))
        scores = pipeline.decision_function(test.texts).ravel()
        scores[scores == 0] = -9  # which marks a label that training lacks
        precision, recall, _ = precision_recall_curve(truth, scores)
        plain.append(f1_score(truth, scores > 0))
        tuned.append(np.nanmax(2 * precision * recall / (precision + recall)))
    return max(plain), max(tuned)


def corpus_row(corpus: Path, with_peers: bool) -> list[str]:
    training, test = (read_split(corpus, name) for name in ("train", "test"))
    model = dragpush.train(*training)
    result, estimate = model.evaluate(*test), model.estimate
    _, value, error = result.headline(model.multilabel)
    plain, tuned = peer_scores(training, test) if with_peers else (None, None)
    return [
        corpus.name,
        f"{100 * value:.1f} ± {100 * error:.1f}",
        (f"{100 * plain:.1f}" if plain else "") + (f" ({100 * tuned:.1f})" if tuned else ""),
        f"{100 * estimate.value:.1f} ± {100 * estimate.error:.1f}",
        f"{result.calibration_error:.3f}",
    ]


def per_class(size_of: Callable[[int, int, int], float]) -> Callable[[Split, int], Split]:
    """Keep `size_of(rank, classes, largest)` documents of each class."""

    def draw(split: Split, seed: int) -> Split:
        random, labels = np.random.default_rng(seed), np.array(split.labels)
        names, sizes = np.unique(labels, return_counts=True)
        rows = []
        for rank, name in enumerate(names[np.argsort(-sizes)]):
            wanted = max(round(size_of(rank, len(names), sizes.max())), 1)
            rows.extend(random.permutation(np.flatnonzero(labels == name))[:wanted])
        return split.take(rows)

    return draw


def with_wrong_labels(split: Split, seed: int) -> Split:
    random, (names, ids) = np.random.default_rng(seed), np.unique(split.labels, return_inverse=True)
    shifts = random.integers(1, len(names), len(ids)) * (random.random(len(ids)) < 0.2)
    return Split(split.texts, names[(ids + shifts) % len(names)].tolist())


AWKWARD = {
    "5 per class": (per_class(lambda *_: 5), "micro"),
    "50 per class": (per_class(lambda *_: 50), "micro"),
    "skewed 1:100, macro-F1": (per_class(lambda r, k, most: most * 0.01 ** (r / (k - 1))), "macro"),
    "a fifth of labels wrong": (with_wrong_labels, "micro"),
}


def awkward_row(corpus: Path) -> list[str]:
    whole, test = (read_split(corpus, name) for name in ("train", "test"))
    cells = [corpus.name]
    for draw, average in AWKWARD.values():
        scores = []
        for training in (draw(whole, seed) for seed in range(DRAWS)):
            models = dragpush.train(*training), make_pipeline(pairs(), LinearSVC()).fit(*training)
            answers = ([label or "" for label in model.predict(test.texts)] for model in models)
            scored = {"average": average, "labels": sorted(set(test.labels))}
            scores.append([100 * f1_score(test.labels, each, **scored) for each in answers])
        cells.append("{:.1f} / {:.1f}".format(*np.mean(scores, axis=0)))
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    folder = parser.parse_args().folder
    logging.getLogger("dragpush").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    # The peers would need most of an hour for arxiv; the speed benchmark has the plain one.
    found = [
        folder / name for name in [*CORPORA, "arxiv", *debian.CORPORA] if (folder / name).is_dir()
    ]
    headings = ["%", "dragpush", "best of scikit-learn", "held-out estimate", "calibration error"]
    print_table(headings, [corpus_row(corpus, corpus.name != "arxiv") for corpus in found])
    rows = [awkward_row(corpus) for corpus in found if corpus.name in AWKWARD_CORPORA]
    print_table(['dragpush / scikit-learn "pairs", %', *AWKWARD], rows)
