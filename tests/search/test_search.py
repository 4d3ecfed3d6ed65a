import json

import numpy as np
import pytest

import dragpush
from tests import reference


@pytest.fixture(scope="module")
def index(tickets):
    return dragpush.Index(tickets.texts, language=None)


@pytest.mark.parametrize(
    ("relevant", "irrelevant", "weights"),
    [([], [], (1, 0.75, 0.15)), ([4, 17], [9], (1, 0.75, 0.15)), ([3], [5, 8], (0.2, 2, 1))],
)
def test_search_follows_equation_3(index, tickets, relevant, irrelevant, weights):
    documents = list(map(reference.words, tickets.texts))
    terms = sorted({word for document in documents for word in document})
    matrix = reference.tfidf(documents, terms, sublinear=True)
    idf = np.log(len(documents) / (matrix > 0).sum(axis=0) + 0.01)
    query = reference.unit(np.isin(terms, ["charged", "twice"]) * idf)
    kappa, lambda_, mu = weights
    good, bad = (matrix[rows].sum(axis=0) / max(len(rows), 1) for rows in (relevant, irrelevant))
    moved = np.maximum(kappa * query + lambda_ * good - mu * bad, 0)
    scores = matrix @ reference.unit(moved)
    scores[irrelevant] = 0

    feedback = {"kappa": kappa, "lambda_": lambda_, "mu": mu}
    rows, found = zip(
        *index.search("Charged twice", relevant, irrelevant, 8, **feedback), strict=True
    )
    assert list(rows) == np.argsort(-scores)[:8].tolist()
    assert found == pytest.approx(scores[list(rows)], abs=1e-6)
    added = {t: w for t, w, q in zip(terms, moved, query, strict=True) if w and not q}
    assert dict(
        index.added_terms("Charged twice", relevant, irrelevant, **feedback)
    ) == pytest.approx(added, abs=1e-6)


def test_pseudo_feedback_marks_the_first_results(index):
    first = [row for row, _ in index.search("parcel", k=3)]
    assert index.search("parcel", pseudo=3) == index.search("parcel", relevant=first)


def test_feedback_adds_no_more_terms_than_asked(index):
    every = index.added_terms("parcel", relevant=[1, 2])
    assert index.added_terms("parcel", relevant=[1, 2], terms=4) == every[:4]
    assert index.added_terms("parcel", relevant=[1, 2], terms=0) == []


def test_only_rows_that_match_are_returned_and_stems_match():
    index = dragpush.Index(["heart valves", None, "a valve", "lungs", "a valve"])
    assert [row for row, _ in index.search("the valve")] == [2, 4, 0]
    assert index.search("kidney") == index.search("") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"relevant": [270]}, "no row 270"),
        ({"irrelevant": [-1]}, "no row -1"),
        ({"relevant": [1], "irrelevant": [1]}, "both relevant and irrelevant"),
        ({"k": 0}, "k must be"),
        ({"mu": -1}, "mu must be"),
    ],
)
def test_bad_arguments_are_named(index, arguments, message):
    with pytest.raises(dragpush.DragpushError, match=message):
        index.search("parcel", **arguments)


def test_the_numbers_that_search_prints_are_the_ones_that_it_takes(run, tmp_path):
    (tmp_path / "d.csv").write_text(
        "text\njaguar car engine\njaguar cat jungle\nengine oil\njungle rain\n"
    )
    lines = run("search", "d.csv", "jaguar").out.splitlines()[1:]
    cat, car = (
        next(line.split()[0] for line in lines if word in line) for word in (" cat", " car")
    )
    refined = ["search", "d.csv", "jaguar", "--relevant", cat, "--irrelevant", car]
    found = json.loads(run(*refined, "--json").out)
    assert [(r["row"], r["text"]) for r in found["results"]] == [
        (2, "jaguar cat jungle"),
        (4, "jungle rain"),
    ]
    assert "Feedback added: cat, jungl." in run(*refined).out
    assert "from 1 to 4" in run("search", "d.csv", "jaguar", "--relevant", "0").error


@pytest.mark.parametrize("k", [1, 10, 700, 5000])
def test_the_top_of_a_large_index_is_the_start_of_the_whole_ranking(tickets, k):
    index = dragpush.Index([f"{text} {'x ' * n}" for n in range(12) for text in tickets.texts])
    assert index.search("order", k=k) == index.search("order", k=10**9)[:k]


def test_empty_rows_change_no_score():
    texts = ["red apple", "green apple pie", "red wine"]
    padded = dragpush.Index([*texts, "", None, " "])
    assert padded.search("red apple") == dragpush.Index(texts).search("red apple")
