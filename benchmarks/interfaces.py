"""Each feature through each interface, beside a peer, on small and large inputs."""

import argparse
import json
import logging
import os
import pickle
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import dragpush
from benchmarks import script
from benchmarks.corpora import Split, read_split
from benchmarks.measure import seconds
from benchmarks.report import figure, print_table
from benchmarks.script import pipeline
from benchmarks.server import PORT, serving, uvicorn_for
from dragpush.sklearn import ExactDragPushingClassifier, TextClassifier, TextVectorizer

CORPORA = ["sib200-ru", "sib200-hi", "thucnews-titles", "ohsumed-single", "arxiv"]
MOST_DOCUMENTS = 40_000  # with more, the peers would take an hour
COLUMNS = {"list": list, "pandas": pd.Series, "Polars": pl.Series, "Arrow": pa.array}

Job = Callable[[], object]
Race = tuple[str, Job, Job]  # its name, ours, and the peer's


def query_for(test: Split) -> str:
    return " ".join(test.texts[0].split()[:6])


def python(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    """The peer is scikit-learn plain, from a list."""
    model, peer = dragpush.train(*training), pipeline().fit(*training)
    fit, predict = partial(pipeline().fit, *training), partial(peer.predict, test.texts)
    for name, column in COLUMNS.items():
        yield f"train, {name}", partial(dragpush.train, *map(column, training)), fit
    yield "train, list, holdout=0", partial(dragpush.train, *training, holdout=0), fit
    if len(training.texts) < 2000:  # where our estimate and probabilities take five folds too
        calibrated = make_pipeline(TfidfVectorizer(), CalibratedClassifierCV(LinearSVC()))
        jobs = dragpush.train, calibrated.fit
        yield "train, against a calibrated peer", *(partial(job, *training) for job in jobs)
    for name, column in COLUMNS.items():
        yield f"predict, {name}", partial(model.predict, column(test.texts)), predict
    scores = partial(peer.decision_function, test.texts)
    yield "predict_proba", partial(model.predict_proba, test.texts), scores
    yield "top", partial(model.top, test.texts), lambda: np.argsort(-scores())[:, :3].tolist()
    yield "evaluate", partial(model.evaluate, *test), partial(peer.score, *test)
    yield "one text", partial(model.predict, test.texts[0]), partial(peer.predict, test.texts[:1])

    by_hand = partial(script.contributions, peer, peer[0].get_feature_names_out(), test.texts[0])
    yield "explain", partial(model.explain, test.texts[0]), by_hand
    yield "update with 20, against a refit", partial(model.update, *(c[:20] for c in test)), fit
    folds = partial(cross_val_predict, pipeline(), *training, cv=5, n_jobs=-1)
    yield "audit, against 5 folds", partial(dragpush.audit, *training), folds
    ours, theirs = folder / "model", folder / "pickle"
    yield "save", partial(model.save, ours), lambda: theirs.write_bytes(pickle.dumps(peer))
    yield "load", partial(dragpush.load, ours), partial(script.load, theirs)
    index, vectorizer, query = dragpush.Index(training.texts), TfidfVectorizer(), query_for(test)
    yield (
        "Index",
        *(partial(job, training.texts) for job in (dragpush.Index, vectorizer.fit_transform)),
    )
    by_term = vectorizer.fit_transform(training.texts).T.tocsr()

    def search_by_hand() -> object:
        return np.argpartition(-(vectorizer.transform([query]) @ by_term).toarray()[0], 10)[:10]

    yield "Index.search", partial(index.search, query), search_by_hand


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
        command = [sys.executable, *map(str, arguments)]
        return partial(subprocess.run, command, check=True, capture_output=True, input=b"ynq")

    ours, theirs = partial(process, "-m", "dragpush"), partial(process, script.__file__)
    model, pickled, query = folder / "model", folder / "pickle", query_for(test)
    table = pd.DataFrame({"text": training.texts, "label": training.labels})
    for suffix in reversed(script.FORMATS):  # the rest is on CSV
        data, output = folder / f"data{suffix}", folder / f"out{suffix}"
        script.write(table, data)
        refit = theirs("train", data, pickled)
        yield f"dragpush train, {suffix}", ours("train", data, "-o", model), refit
        predict = theirs("predict", data, pickled, output)
        yield f"dragpush predict, {suffix}", ours("predict", model, data, "-o", output), predict
    yield "dragpush evaluate", ours("evaluate", model, data), theirs("evaluate", data, pickled)
    yield (
        "dragpush explain",
        ours("explain", model, "--say", query),
        theirs("explain", query, pickled),
    )
    script.write(table[:20], few := folder / "few.csv")
    yield (
        "dragpush update, against a refit",
        ours("update", model, few, "-o", folder / "new"),
        refit,
    )
    yield "dragpush audit", ours("audit", data, "-o", output), theirs("audit", data, output)
    search = theirs("search", data, query)
    yield "dragpush search", ours("search", data, query), search
    yield (
        "dragpush review, against a search",
        ours("review", data, query, "-o", folder / "marks.csv"),
        search,
    )


def http(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    """The peer is scikit-learn plain behind FastAPI."""
    dragpush.train(*training).save(folder / "model")
    (folder / "pickle").write_bytes(pickle.dumps(pipeline().fit(*training)))
    os.environ["PEER_MODEL"] = str(folder / "pickle")
    with (
        serving(["dragpush", "serve", str(folder / "model")]) as ours,
        serving([*uvicorn_for("peer"), "--factory"], PORT + 1) as theirs,
    ):
        for name, count in (("one text", 1), ("up to 1,000 texts", 1000)):
            body = json.dumps({"texts": test.texts[:count]}).encode()
            yield f"POST /predict, {name}", *(partial(post, url, body) for url in (ours, theirs))


def post(url: str, body: bytes) -> bytes:
    with urlopen(Request(f"{url}/predict", body, {"Content-Type": "application/json"})) as reply:
        return reply.read()


@cache
def seconds_if_slow(job: Job) -> float | None:
    """A peer that takes long is timed once for all its rows. A quick one is only warmed up."""
    took = seconds(job, budget=1e-9)
    return took if took > 5 else None


def speedup(ours: Job, theirs: Job) -> float:
    ours()  # loads kernels and imports
    if slow := seconds_if_slow(theirs):
        return slow / seconds(ours)
    return median(seconds(theirs, budget=0.1) / seconds(ours, budget=0.1) for _ in range(3))


if __name__ == "__main__":
    groups = {group.__name__: group for group in (python, estimators, commands, http)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    parser.add_argument("--corpora", nargs="+", default=CORPORA, metavar="NAME")
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    given = parser.parse_args()
    logging.getLogger("dragpush").setLevel(logging.ERROR)
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for corpus in given.corpora:
        splits = [
            read_split(given.folder / corpus, part).sample(MOST_DOCUMENTS)
            for part in ("train", "test")
        ]
        rows["training documents"][corpus] = f"{len(splits[0].texts):,}"
        for group in given.only:
            with tempfile.TemporaryDirectory() as scratch:
                for name, *jobs in groups[group](*splits, Path(scratch)):
                    rows[name][corpus] = figure(speedup(*jobs))
    cells = [[name, *(own.get(c, "") for c in given.corpora)] for name, own in rows.items()]
    print_table(["times the peer's speed", *given.corpora], cells)
