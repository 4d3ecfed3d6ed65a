"""Both papers' comparisons, run again and set beside the published figures."""

import argparse
import logging
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import dragpush
from benchmarks.corpora import Split, read_split
from benchmarks.measure import seconds
from benchmarks.report import print_table
from dragpush.sklearn import LargeMarginDragPushingClassifier, TextVectorizer


class Row(NamedTuple):
    name: str
    corpus: str
    published: tuple[float, float, float]  # generalized centroid, SVM, tangent
    largest: int | None = None  # keep only this many labels
    labelled_only: bool = False  # the paper's "-x": drop documents that are left with no label


# Gkanogiannis and Kalamboukis 2008, Table 1.
TABLE_1 = [
    Row("Reuters-10", "reuters-full", (87.61, 91.66, 91.39), largest=10),
    Row("Reuters-90", "reuters-full", (82.15, 85.36, 86.27)),
    Row("Reuters-10-x", "reuters", (91.05, 94.41, 94.12), largest=10, labelled_only=True),
    Row("Reuters-90-x", "reuters", (82.82, 86.56, 87.37)),
    Row("Reuters-8", "r8", (93.75, 96.59, 96.11)),
    Row("Reuters-52", "r52", (90.23, 92.83, 92.74)),
    Row("Ohsumed-23", "ohsumed", (61.21, 58.49, 64.49)),
    Row("NG-20", "20ng", (69.72, 78.53, 80.16)),
    Row("ReutersBIG-103", "rcv1", (72.41, 80.08, 79.51)),
    Row("OhsumedBIG-96", "ohsumed-96", (49.34, 55.22, 57.50)),
    Row("OhsumedBIG-49", "ohsumed-49", (49.71, 56.78, 57.97)),
    Row("OhsumedBIG-96-x", "ohsumed-96", (58.27, 61.55, 62.50), labelled_only=True),
    Row("OhsumedBIG-49-x", "ohsumed-49", (59.51, 63.63, 64.11), labelled_only=True),
    Row("Trec-20", "trec-ap", (58.16, 67.42, 60.39)),
]
TAN_CORPORA = ["20ng", "r8", "r52", "ohsumed-single"]


def splits_for(row: Row, folder: Path) -> list[Split]:
    splits = [read_split(folder / row.corpus, name) for name in ("train", "test")]
    lists = [split.label_sets for split in splits]
    sizes = Counter(label for labels in lists[0] for label in labels)
    kept = {label for label, _ in sizes.most_common(row.largest)}
    prepared = []
    for split, label_lists in zip(splits, lists, strict=True):
        pairs = [
            (text, sorted(kept & labels))
            for text, labels in zip(split.texts, label_lists, strict=True)
        ]
        pairs = [pair for pair in pairs if pair[1] or not row.labelled_only]
        prepared.append(Split(*map(list, zip(*pairs, strict=True))))
    return prepared


def paper_matrices(training: Split, test: Split) -> tuple[Any, Any]:
    vectorizer = TextVectorizer(features="paper")
    return vectorizer.fit_transform(training.texts), vectorizer.transform(test.texts)


def table_1_row(training: Split, test: Split) -> list[float]:
    def micro_f1(**options: str) -> float:
        return (
            100
            * dragpush.train(*training, features="paper", holdout=0, **options)
            .evaluate(*test)
            .micro_f1
        )

    known, new = paper_matrices(training, test)
    binarizer = MultiLabelBinarizer()
    svm = OneVsRestClassifier(LinearSVC()).fit(known, binarizer.fit_transform(training.labels))
    return [
        micro_f1(method="generalized-centroid"),
        100 * f1_score(binarizer.transform(test.labels), svm.predict(new), average="micro"),
        micro_f1(method="tangent"),
        micro_f1(method="tangent", rotation="alternating"),
    ]


def report(headings: list[str], rows: dict[str, list[float]], digits: int) -> list[float]:
    means = [fmean(column) for column in zip(*rows.values(), strict=True)]
    lines = (rows | {"mean": means}).items()
    print_table(headings, [[name, *(f"{x:.{digits}f}" for x in row)] for name, row in lines])
    return means


def table_1(folder: Path) -> None:
    rows = {}
    for row in TABLE_1:
        if (folder / row.corpus).is_dir():
            ours, paper = table_1_row(*splits_for(row, folder)), row.published
            rows[row.name] = [paper[0], ours[0], paper[1], ours[1], paper[2], *ours[2:]]
    if rows:
        ours = ["GC, paper", "GC", "SVM, paper", "LinearSVC", "tangent, paper"]
        report(["micro-F1 %", *ours, "projection", "alternating"], rows, 2)
    absent = [f"{row.name} ({row.corpus}/)" for row in TABLE_1 if row.name not in rows]
    print(f"No data for: {', '.join(absent) or 'none'}.\n")


def tan(folder: Path) -> None:
    rows = {}
    for corpus in filter(lambda name: (folder / name).is_dir(), TAN_CORPORA):
        training, test = (read_split(folder / corpus, name) for name in ("train", "test"))
        known, new = paper_matrices(training, test)
        rows[corpus] = [
            100
            * dragpush.train(*training, features="paper", holdout=0, method=method)
            .evaluate(*test)
            .accuracy
            for method in ("centroid", "dragpushing", "lmdp")
        ]
        svm, lmdp = LinearSVC(), LargeMarginDragPushingClassifier()
        slow, fast = (seconds(partial(each.fit, known, training.labels)) for each in (svm, lmdp))
        rows[corpus] += [100 * svm.score(new, test.labels), slow / fast]
    if not rows:
        return
    headings = ["centroid", "DragPushing", "LMDP", "LinearSVC", "LMDP fits faster, times"]
    _, dragpushing, lmdp, svm, speedup = report(["accuracy %", *headings], rows, 1)
    wins = sum(row[2] > row[1] for row in rows.values())
    claims = [
        ["LMDP gains about a point on DragPushing", f"{lmdp - dragpushing:+.1f} points"],
        ["LMDP always beats DragPushing", f"on {wins} of {len(rows)} corpora"],
        ["LMDP is nearly as good as an SVM", f"{lmdp - svm:+.1f} points"],
        ["LMDP is much faster than an SVM", f"{speedup:.0f} times"],
    ]
    print_table(["Tan's claim", "measured"], claims)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    corpora = parser.parse_args().folder
    logging.getLogger("dragpush").setLevel(logging.ERROR)
    table_1(corpora)
    tan(corpora)
