import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import dragpush
from dragpush.learners import LEARNERS
from tests.conftest import Data
from tests.support import saved

TOPICS = ["art", "law", "sea", "war"]


def articles(count, seed):
    """Each has 0 to 4 topics, words of each of them, and filler."""
    random, data = np.random.default_rng(seed), Data([], [])
    for _ in range(count):
        topics = [topic for topic in TOPICS if random.random() < 0.3]
        words = [f"{topic}{random.integers(6)}" for topic in topics for _ in range(4)]
        data.texts.append(" ".join([*words, *(f"filler{n}" for n in random.integers(30, size=6))]))
        data.labels.append(topics)
    return data


TRAINING, TEST = articles(400, 0), articles(150, 1)


@pytest.mark.parametrize("method", LEARNERS)
def test_every_method_gives_lists_and_evaluate_scores_exactly_those(method):
    model = dragpush.train(*TRAINING, method=method)
    predicted, result = model.predict(TEST.texts), model.evaluate(*TEST)
    assert {0, 1, 2} <= set(map(len, predicted))
    truth, given = map(MultiLabelBinarizer(classes=TOPICS).fit_transform, (TEST.labels, predicted))
    assert result.micro_f1 == pytest.approx(metrics.f1_score(truth, given, average="micro"))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, given))
    assert result.micro_f1 > 0.9


@pytest.mark.parametrize("method", LEARNERS)
def test_thread_count_does_not_change_the_file(method, tmp_path):
    labels = [
        [f"{topic}{row % 11}" for topic in topics] for row, topics in enumerate(TRAINING.labels)
    ]
    files = {
        saved(dragpush.train(TRAINING.texts, labels, method=method, threads=n), tmp_path)
        for n in (1, 2, 8)
    }
    assert len(files) == 1


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, lambda x: list(map(set, x))])
def test_any_column_of_lists(column, tmp_path):
    expected = saved(dragpush.train(*TRAINING), tmp_path)
    assert saved(dragpush.train(TRAINING.texts, column(TRAINING.labels)), tmp_path) == expected


def test_the_best_label_comes_first_and_unknown_words_get_none():
    model = dragpush.train(*TRAINING)
    assert model.predict("art1 art2 art3 war0 war1 war2 war3 war4") == ["war", "art"]
    assert model.predict(["", "где"]) == [[], []]


def test_multilabel_asks_for_a_yes_or_no_on_any_data():
    labels = ["art" if "art" in topics else None for topics in TRAINING.labels]
    model = dragpush.train(TRAINING.texts, labels, multilabel=True)
    assert model.predict(["art1 art2 art3 filler1", "sea1 filler1"]) == [["art"], []]


def test_a_matrix_of_0s_and_1s_is_not_taken_for_labels_called_0_and_1():
    with pytest.raises(dragpush.DragpushError, match="rows of 0s and 1s"):
        dragpush.train(["a", "b"], [[0, 1, 0], [1, 0, 1]])


def test_standard_errors_agree_with_the_bootstrap():
    model = dragpush.train(TRAINING.texts[:12], TRAINING.labels[:12])
    pairs = [(set(a), set(b)) for a, b in zip(model.predict(TEST.texts), TEST.labels, strict=True)]
    counts = np.array([(2 * len(a & b), len(a) + len(b), a == b, 1) for a, b in pairs])
    totals = counts[np.random.default_rng(0).integers(150, size=(4000, 150))].sum(axis=1)
    result = model.evaluate(*TEST)
    assert result.micro_f1_error == pytest.approx(np.std(totals[:, 0] / totals[:, 1]), rel=0.06)
    assert result.accuracy_error == pytest.approx(np.std(totals[:, 2] / totals[:, 3]), rel=0.06)


def test_lists_go_through_the_commands_in_every_format(run):
    for name, (texts, labels) in {"train": TRAINING, "test": TEST}.items():
        pd.DataFrame({"text": texts, "tags": map(";".join, labels)}).to_csv(f"{name}.csv")
    model = dragpush.train(*TRAINING)
    expected = model.predict(TEST.texts)
    run("train", "train.csv")
    for output in ("out.csv", "out.jsonl", "out.parquet"):
        run("predict", "train.dragpush", "test.csv", "-o", output)
        report = json.loads(run("evaluate", "train.dragpush", output, "--json").out)
        assert report == model.evaluate(*TEST).as_dict()
    cells = [row["predicted"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())]
    assert cells == list(map(";".join, expected))
    assert pq.read_table("out.parquet")["predicted"].to_pylist() == expected
    assert pd.read_json("out.jsonl", lines=True)["predicted"].tolist() == expected
    said = run("predict", "train.dragpush", "--say", TEST.texts[0]).out
    assert said.startswith(", ".join(expected[0]))
