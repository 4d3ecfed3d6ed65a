"""The library. The peer is scikit-learn plain, from a list."""

import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path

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
from benchmarks.corpora import Split
from benchmarks.interfaces import Race, query_for

COLUMNS = {"list": list, "pandas": pd.Series, "Polars": pl.Series, "Arrow": pa.array}


def races(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    yield from _learning(training, test)
    yield from _using(training, test, folder)
    yield from _searching(training.texts, query_for(test))


def _learning(training: Split, test: Split) -> Iterator[Race]:
    fit = partial(script.pipeline().fit, *training)
    for name, column in COLUMNS.items():
        yield f"train, {name}", partial(dragpush.train, *map(column, training)), fit
    yield "train, list, holdout=0", partial(dragpush.train, *training, holdout=0), fit
    if len(training.texts) < 2000:  # where our estimate and probabilities take five folds too
        calibrated = make_pipeline(TfidfVectorizer(), CalibratedClassifierCV(LinearSVC()))
        jobs = dragpush.train, calibrated.fit
        yield "train, against a calibrated peer", *(partial(job, *training) for job in jobs)
    update = partial(dragpush.train(*training).update, *test.sample(20))
    yield "update with 20, against a refit", update, fit
    folds = partial(cross_val_predict, script.pipeline(), *training, cv=5, n_jobs=-1)
    yield "audit, against 5 folds", partial(dragpush.audit, *training), folds


def _using(training: Split, test: Split, folder: Path) -> Iterator[Race]:
    model, peer = dragpush.train(*training), script.pipeline().fit(*training)
    predict = partial(peer.predict, test.texts)
    for name, column in COLUMNS.items():
        yield f"predict, {name}", partial(model.predict, column(test.texts)), predict
    scores = partial(peer.decision_function, test.texts)
    yield "predict_proba", partial(model.predict_proba, test.texts), scores
    yield "top", partial(model.top, test.texts), lambda: np.argsort(-scores())[:, :3].tolist()
    yield "evaluate", partial(model.evaluate, *test), partial(peer.score, *test)

    some, names = test.sample(20).texts, peer[0].get_feature_names_out()
    yield (
        "one text at a time",
        lambda: list(map(model.predict, some)),
        lambda: [peer.predict([text]) for text in some],
    )
    yield (
        "explain",
        lambda: list(map(model.explain, some)),
        lambda: [script.contributions(peer, names, text) for text in some],
    )
    yield "strongest_terms", model.strongest_terms, partial(script.strongest_terms, peer)

    ours, theirs = folder / "model", folder / "pickle"
    saves = partial(model.save, ours), lambda: theirs.write_bytes(pickle.dumps(peer))
    for save in saves:
        save()
    yield "save", *saves
    yield "load", partial(dragpush.load, ours), partial(script.load, theirs)


def _searching(texts: list[str], query: str) -> Iterator[Race]:
    index, vectorizer = dragpush.Index(texts), TfidfVectorizer()
    yield "Index", partial(dragpush.Index, texts), partial(vectorizer.fit_transform, texts)
    by_term = vectorizer.fit_transform(texts).T.tocsr()

    def search_by_hand() -> object:
        return np.argpartition(-(vectorizer.transform([query]) @ by_term).toarray()[0], 10)[:10]

    yield "Index.search", partial(index.search, query), search_by_hand
