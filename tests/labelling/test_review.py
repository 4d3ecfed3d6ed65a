import csv
import re
from pathlib import Path

import numpy as np
import pytest

import dragpush
from tests.terminal import terminal

PROMPT = "[q]uit"
REVIEW = ("review", "tickets.csv", "charged twice", "-o", "marks.csv")


def marks_on_disk():
    with Path("marks.csv").open(newline="", encoding="utf-8") as file:
        return [(int(row["row"]), row["label"]) for row in csv.DictReader(file)]


def shown_row(running):
    return int(re.findall(r"── row (\d+)", running.read(until=PROMPT))[-1])


def test_marks_find_what_the_query_alone_does_not(tickets):
    index, labelling = (
        dragpush.Index(tickets.texts),
        dragpush.Labelling(tickets.texts, query="invoice"),
    )
    for _ in range(60):
        (row,) = labelling.next()
        labelling.mark(row, tickets.labels[row] == "billing")
    marks = {row: mark == "relevant" for row, mark in labelling.marks.items()}
    assert len(marks) == 60
    assert sum(marks.values()) >= 35 > 2 * len(index.search("invoice", k=60))  # of 50


def test_a_review_does_not_depend_on_what_lies_beside_an_empty_array(tickets):
    labelling = dragpush.Labelling(tickets.texts, query="invoice")
    garbage = np.full(4, np.nan, np.float32)
    labelling._relevance._vectors = np.ndarray((270, 0), np.float32, garbage, strides=(0, 0))
    labelling.restore({row: tickets.labels[row] == "billing" for row in range(60)})
    assert len(labelling.next(5)) == 5


def test_a_review_survives_a_kill_and_its_marks_train_a_model(trained):
    with terminal(*REVIEW) as running:
        rows = [shown_row(running)]
        for key in "ynsy":
            running.press("?" + key)
            rows.append(shown_row(running))
        running.press("u")
        assert shown_row(running) == rows[3]
    assert marks_on_disk() == list(zip(rows, ["relevant", "irrelevant", ""], strict=False))

    with terminal(*REVIEW) as running:
        assert shown_row(running) == rows[3]
        running.press("Yq")
        assert "2 relevant in 4 documents" in running.read()
        assert running.process.wait() == 0
    assert trained("train", "marks.csv").status == 0
    assert dragpush.load("marks.dragpush").labels == ["irrelevant", "relevant"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my,data\n1,2\n", "not a file of marks"),
        ("row,text,label\n1,gone,relevant\n", "not in this pile"),
    ],
)
def test_another_file_is_never_overwritten(trained, content, message):
    Path("marks.csv").write_text(content)
    assert message in trained(*REVIEW).error
    assert Path("marks.csv").read_text() == content


def test_marks_for_one_query_are_not_mixed_with_those_for_another(trained):
    with terminal(*REVIEW) as running:
        shown_row(running)
        running.press("yq")
        running.read()
    before = Path("marks.csv").read_bytes()
    assert 'for the query "charged twice"' in trained("review", "tickets.csv", "parcel").error
    assert Path("marks.csv").read_bytes() == before
