"""Hundreds and thousands of labels, beside one-vs-rest LinearSVC and napkinXC."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Any

import numpy as np

import dragpush
from benchmarks.contenders import CONTENDERS, CORES
from benchmarks.corpora import Split, read_split
from benchmarks.generated import many_labels
from benchmarks.measure import in_own_process, peak_megabytes
from benchmarks.report import figure, print_table

Ranker = Callable[[list[str]], list[Any]]  # each text's best label


def ours(training: Split, folder: str) -> Ranker:
    model = dragpush.train(*training)
    return lambda texts: [best[0][0] if best else None for best in model.top(texts, 1)]


def linear_svc(training: Split, folder: str) -> Ranker:
    peer = CONTENDERS["scikit-learn plain"](Path(folder))
    peer.prepare_training(training)
    peer.train()
    return lambda texts: peer.binarizer.classes_[peer.model.decision_function(texts).argmax(axis=1)]


def napkinxc(training: Split, folder: str) -> Ranker:
    """Its default probabilistic label tree, on scikit-learn's TF-IDF."""
    from napkinxc.models import PLT
    from sklearn.feature_extraction.text import TfidfVectorizer

    names = sorted(set().union(*training.label_sets))
    numbers = {name: number for number, name in enumerate(names)}
    vectorizer, model = TfidfVectorizer(dtype=np.float32), PLT(folder, threads=CORES)
    targets = [sorted(map(numbers.get, labels)) for labels in training.label_sets]
    model.fit(vectorizer.fit_transform(training.texts), targets)
    return lambda texts: [names[k] for (k,) in model.predict(vectorizer.transform(texts), top_k=1)]


def measure(train: Callable[[Split, str], Ranker], training: Split, test: Split) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        train(Split(training.texts[:4000], training.labels[:4000]), folder)  # imports and kernels
        start = perf_counter()
        rank = train(training, folder)
        trained, peak = perf_counter(), peak_megabytes()
        best = rank(test.texts)
        each = (perf_counter() - trained) / len(best)
    right = mean(label in truth for label, truth in zip(best, test.label_sets, strict=True))
    return [100 * right, trained - start, each * 1e6, peak]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds cooking/")
    cooking = parser.parse_args().folder / "cooking"
    trainers = {"dragpush": ours, "napkinXC": napkinxc}
    tasks = {
        "cooking": ([read_split(cooking, part) for part in ("train", "test")], 3),
        "10,000 labels": ([many_labels(10_000, 200_000, 1), many_labels(10_000, 10_000, 2)], 1),
    }
    for task, (splits, rounds) in tasks.items():
        chosen = trainers | ({"LinearSVC": linear_svc} if task == "cooking" else {})
        runs = [
            [in_own_process(measure, train, *splits) for train in chosen.values()]
            for _ in range(rounds)
        ]
        rows = [
            [name, *(figure(median(values)) for values in zip(*own, strict=True))]
            for name, own in zip(chosen, zip(*runs, strict=True), strict=True)
        ]
        print_table([task, "precision at 1, %", "train s", "predict µs a text", "peak MB"], rows)
