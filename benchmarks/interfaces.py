"""Each feature through each interface, beside a peer, on corpora that no kernel was tuned on."""

import argparse
import json
import logging
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import dragpush
from benchmarks import script
from benchmarks.corpora import Split, read_split
from benchmarks.measure import seconds
from benchmarks.report import figure, print_table
from benchmarks.server import URL, serving
from dragpush.sklearn import ExactDragPushingClassifier, TextClassifier, TextVectorizer

CORPORA = ["sib200-ru", "sib200-hi", "thucnews-titles", "ohsumed-single"]
COLUMNS = {"list": list, "pandas": pd.Series, "Polars": pl.Series, "Arrow": pa.array}

Job = Callable[[], object]
Race = tuple[str, Job, Job]  # its name, ours, and the peer's


def pipeline() -> Any:
    return make_pipeline(TfidfVectorizer(), LinearSVC())


def python(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    """The peer is scikit-learn plain, from a list."""
    model, peer = dragpush.train(*training), pipeline().fit(*training)
    fit, predict = partial(pipeline().fit, *training), partial(peer.predict, test.texts)
    for name, column in COLUMNS.items():
        yield f"train, {name}", partial(dragpush.train, *map(column, training)), fit
    yield "train, list, holdout=0", partial(dragpush.train, *training, holdout=0), fit
    for name, column in COLUMNS.items():
        yield f"predict, {name}", partial(model.predict, column(test.texts)), predict
    scores = partial(peer.decision_function, test.texts)
    yield "predict_proba", partial(model.predict_proba, test.texts), scores
    yield "top", partial(model.top, test.texts), lambda: np.argsort(-scores())[:, :3].tolist()
    yield "evaluate", partial(model.evaluate, *test), partial(peer.score, *test)
    yield "one text", partial(model.predict, test.texts[0]), partial(peer.predict, test.texts[:1])

    names = peer[0].get_feature_names_out()

    def explain_by_hand() -> object:
        row = peer[0].transform(test.texts[:1])
        label = peer[1].decision_function(row).argmax()
        return sorted(
            zip(row.data * peer[1].coef_[label, row.indices], names[row.indices], strict=True)
        )

    yield "explain", partial(model.explain, test.texts[0]), explain_by_hand
    yield "update with 20, against a refit", partial(model.update, *(c[:20] for c in test)), fit
    folds = partial(cross_val_predict, pipeline(), *training, cv=5)
    yield "audit, against 5 folds", partial(dragpush.audit, *training), folds
    ours, theirs = folder / "model", folder / "pickle"
    yield "save", partial(model.save, ours), lambda: theirs.write_bytes(pickle.dumps(peer))
    yield "load", partial(dragpush.load, ours), lambda: pickle.loads(theirs.read_bytes())


def estimators(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    ours, theirs = TextClassifier(), pipeline()
    yield "TextClassifier.fit", partial(ours.fit, *training), partial(theirs.fit, *training)
    yield "TextClassifier.predict", *(partial(each.predict, test.texts) for each in (ours, theirs))
    vectorizers = TextVectorizer(features="words"), TfidfVectorizer()
    yield (
        "TextVectorizer.fit_transform",
        *(partial(v.fit_transform, training.texts) for v in vectorizers),
    )
    matrix = vectorizers[0].transform(training.texts)
    classifiers = ExactDragPushingClassifier(), LinearSVC()
    yield (
        "ExactDragPushingClassifier.fit",
        *(partial(c.fit, matrix, training.labels) for c in classifiers),
    )


def commands(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    """Whole processes. The peer is script.py."""

    def process(*arguments: object) -> Job:
        return partial(
            subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True
        )

    ours, theirs = folder / "model", folder / "pickle"
    for suffix, (_, write, settings) in script.FORMATS.items():
        data, output = folder / f"data{suffix}", folder / f"out{suffix}"
        getattr(pd.DataFrame(list(zip(*training, strict=True)), columns=["text", "label"]), write)(
            data, **settings
        )
        yield (
            f"dragpush train, {suffix}",
            process("-m", "dragpush", "train", data, "-o", ours),
            process(script.__file__, "train", data, theirs),
        )
        yield (
            f"dragpush predict, {suffix}",
            process("-m", "dragpush", "predict", ours, data, "-o", output),
            process(script.__file__, "predict", data, theirs, output),
        )


def http(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    """The peer is scikit-learn in this process, with no HTTP at all."""
    dragpush.train(*training).save(folder / "model")
    peer, texts = pipeline().fit(*training), test.texts[:1000]
    body = json.dumps({"texts": texts}).encode()
    with serving(["dragpush", "serve", str(folder / "model")]):
        yield (
            "POST /predict, up to 1,000 texts",
            lambda: urlopen(Request(f"{URL}/predict", body)).read(),
            partial(peer.predict, texts),
        )


def speedup(ours: Job, theirs: Job) -> float:
    ours()  # loads kernels and imports
    return seconds(theirs, budget=0.3) / seconds(ours, budget=0.3)


if __name__ == "__main__":
    groups = {group.__name__: group for group in (python, estimators, commands, http)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    parser.add_argument("--corpora", nargs="+", default=CORPORA, metavar="NAME")
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    given = parser.parse_args()
    logging.getLogger("dragpush").setLevel(logging.ERROR)
    rows: dict[str, list[str]] = {}
    for corpus in given.corpora:
        splits = [read_split(given.folder / corpus, part) for part in ("train", "test")]
        rows.setdefault("training documents", []).append(f"{len(splits[0].texts):,}")
        for group in given.only:
            with tempfile.TemporaryDirectory() as scratch:
                for name, *jobs in groups[group](*splits, Path(scratch)):
                    rows.setdefault(name, []).append(figure(speedup(*jobs)))
    print_table(
        ["times the peer's speed", *given.corpora], [[name, *own] for name, own in rows.items()]
    )
