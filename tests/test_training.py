import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dragpush
from dragpush import DragpushError
from dragpush.learners import LEARNERS
from tests.support import saved

COLUMNS = {
    "tuple": tuple,
    "generator": lambda items: (item for item in items),
    "numpy objects": lambda items: np.array(items, object),
    "pandas": pd.Series,
    "pandas objects": lambda items: pd.Series(items, dtype=object, index=range(len(items), 0, -1)),
    "pandas strings": lambda items: pd.Series(items, dtype="string[python]"),
    "pandas categories": lambda items: pd.Series(items, dtype="category"),
    "pandas frame": lambda items: pd.DataFrame({"only": items}),
    "polars": pl.Series,
    "polars frame": lambda items: pl.DataFrame({"only": items}),
    "arrow": pa.array,
    "arrow chunks": lambda items: pa.chunked_array([items[:7], items[7:]]),
    "arrow table": lambda items: pa.table({"only": items}),
}


@pytest.mark.parametrize("method", LEARNERS)
@pytest.mark.parametrize("features", ["auto", "words", "paper"])
def test_every_method_sorts_new_tickets(tickets, new_tickets, method, features):
    model = dragpush.train(*tickets, method=method, features=features)
    assert model.evaluate(*new_tickets).accuracy > 0.6  # guessing gets 0.17


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_with_gaps_trains_as_a_list_does(tickets, column, tmp_path):
    texts, labels = [*tickets.texts, None, "no label"], [*tickets.labels, "billing", None]
    expected = dragpush.train([*tickets.texts, ""], [*tickets.labels, "billing"])
    model = dragpush.train(column(texts), column(labels))
    assert saved(model, tmp_path) == saved(expected, tmp_path)
    assert model.predict(column(texts)) == expected.predict([text or "" for text in texts])


def test_the_columns_of_a_frame_are_joined(model):
    frame = pd.DataFrame({"subject": ["charged", None], "body": ["twice", "parcel"]})
    assert_array_equal(model.scores(frame), model.scores(["charged\ntwice", "parcel"]))


def test_missing_texts_are_empty_and_never_the_word_nan():
    model = dragpush.train(["nan none na nat", "other"], ["a", "b"])
    assert model.predict([None, float("nan"), pd.NA, pd.NaT, "nan"]) == [None] * 4 + ["a"]


def test_documents_without_a_label_are_counted(caplog):
    dragpush.train(list("abcde"), ["x", "y", None, float("nan"), " "])
    assert "Skipped 3 documents without a label." in caplog.messages


@pytest.mark.parametrize("labels", [[10, 9], [True, False], [0.5, 1.0], ["007", "NA"], ["a", 1]])
def test_labels_keep_their_types(labels, tmp_path):
    dragpush.train(["red", "green"], labels).save(tmp_path / "m")
    predicted = dragpush.load(tmp_path / "m").predict(["red", "green"])
    assert [(type(label), label) for label in predicted] == [(type(x), x) for x in labels]


@pytest.mark.parametrize("options", [{}, {"features": "paper", "max_features": 500}])
def test_thread_count_does_not_change_the_file(tickets, options, tmp_path):
    texts = [f"{text} {n}" for n in range(100) for text in tickets.texts]  # several blocks
    one, many = (
        saved(dragpush.train(texts, tickets.labels * 100, threads=threads, **options), tmp_path)
        for threads in (1, 8)
    )
    assert one == many


def test_the_seed_changes_the_order_of_learning(tickets):
    first, second = (dragpush.train(*tickets, seed=seed) for seed in (1, 2))
    assert not np.array_equal(first.scores(tickets.texts), second.scores(tickets.texts))


def test_only_the_ratios_of_weights_matter(tickets):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(tickets.texts))
    small, huge = (
        dragpush.train(*tickets, method="lmdp", sample_weight=weights * scale)
        for scale in (1, 2.0**1000)
    )
    assert_array_equal(small.scores(tickets.texts), huge.scores(tickets.texts))


def test_a_weight_of_zero_removes_the_document(tickets, model, tmp_path):
    weights = [1] * len(tickets.texts) + [0]
    weighted = dragpush.train(
        [*tickets.texts, "xyzzy"], [*tickets.labels, "a"], sample_weight=weights
    )
    assert saved(weighted, tmp_path) == saved(model, tmp_path)


def test_balanced_weights_are_scikit_learns(tickets):
    from sklearn.utils.class_weight import compute_sample_weight

    weights = compute_sample_weight("balanced", tickets.labels)
    by_class = dragpush.train(*tickets, method="lmdp", class_weight="balanced")
    by_sample = dragpush.train(*tickets, method="lmdp", sample_weight=weights)
    assert_allclose(by_class.scores(tickets.texts), by_sample.scores(tickets.texts), atol=1e-5)


@pytest.mark.parametrize("class_weight", ["balanced", {"abuse": 30}])
def test_class_weights_raise_the_recall_of_a_rare_label(class_weight):
    random = np.random.default_rng(0)

    def texts(count, rude):
        chance = np.r_[np.full(20, 4.0 if rude else 1.0), np.ones(180)]
        drawn = random.choice(200, (count, 12), p=chance / chance.sum())
        return [" ".join(f"w{word}" for word in row) for row in drawn]

    data, rude = (
        (texts(980, False) + texts(20, True), ["ok"] * 980 + ["abuse"] * 20),
        texts(400, True),
    )
    plain, weighted = (dragpush.train(*data, class_weight=w) for w in (None, class_weight))
    assert weighted.predict(rude).count("abuse") > plain.predict(rude).count("abuse")


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        ([], [], {}, "no texts"),
        (["a", "b"], ["x"], {}, "2 texts but 1 labels"),
        (["a", "b"], ["x", "x"], {}, "Every document has the label 'x'"),
        (["a", "b"], [None, ""], {}, "No document has a label"),
        ("ab", ["x", "y"], {}, "texts must be a list"),
        (["a", "b"], "xy", {}, "labels must be a list"),
        ([["a"], ["b"]], ["x", "y"], {}, "position 0 is a list"),
        (["a", "b"], [1j, 2j], {}, "A label must be"),
        (["", " "], ["x", "y"], {}, "Every text is empty"),
        (["a", "b" * 2**25], ["x", "y"], {}, "limit of 16 MiB"),
        (["a"] * 120_002, list(range(60_001)) * 2, {}, "the limit is 50,000"),
        (["?", "?!"], ["x", "y"], {}, "no words"),
        (["the", "a"], ["x", "y"], {"features": "paper"}, "stop words aside"),
        (["a", "b"], ["x", "y"], {"min_df": 2}, "Lower min_df to 1"),
        (["a", "b"], ["x", "y"], {"method": "svm"}, "method must be one of"),
        (["a", "b"], ["x", "y"], {"passes": 1.5}, "passes must be a whole number"),
        (["a", "b"], ["x", "y"], {"min_margin": float("nan")}, "min_margin must be a number"),
        (["a", "b"], ["x", "y"], {"language": "klingon"}, "Choose from: arabic"),
        (["a", "b"], ["x", "y"], {"sample_weight": [1, -1]}, "sample_weight[1] is -1"),
        (["a", "b"], ["x", "y"], {"sample_weight": [1]}, "1 sample weights"),
        (["a", "b"], ["x", "y"], {"sample_weight": [0, 0]}, "weight of zero"),
        (["a", "b"], ["x", "y"], {"class_weight": {"z": 2}}, "names 'z'"),
        (["a", "b"], ["x", "y"], {"class_weight": "auto"}, '"balanced" or a dict'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message_that_names_it(texts, labels, options, message):
    with pytest.raises(DragpushError, match=re.escape(message)):
        dragpush.train(texts, labels, **options)


def test_a_misspelled_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean max_features"):
        dragpush.train(["a", "b"], ["x", "y"], max_feature=5)
