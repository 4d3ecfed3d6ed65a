import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.isotonic import IsotonicRegression

import dragpush
from dragpush.decision.probabilities import calibrated
from dragpush.decision.scoring import Scored
from dragpush.fitting.calibration import fit_curve
from dragpush.learners import LEARNERS
from tests.test_multilabel import TEST, TRAINING


def overlapping(count, seed, wrong=0.0, strength=4):
    """Six labels that each favour 30 of 300 words, so that many texts are truly doubtful."""
    random = np.random.default_rng(seed)
    labels = random.integers(6, size=count)
    chances = 1 + strength * (np.arange(300) // 30 == np.arange(6)[:, None])
    texts = [
        " ".join(map("w{}".format, random.choice(300, 8, p=p / p.sum()))) for p in chances[labels]
    ]
    swapped = (labels + random.integers(1, 6, count)) % 6
    return texts, np.where(random.random(count) < wrong, swapped, labels).tolist()


LARGE, FRESH = overlapping(6000, 0), overlapping(4000, 1)


@pytest.mark.parametrize("method", LEARNERS)
@pytest.mark.parametrize("size", [1500, 6000], ids=["folds", "hold-out"])
def test_confidence_and_the_estimate_hold_on_fresh_text(method, size):
    model = dragpush.train(LARGE[0][:size], LARGE[1][:size], method=method)
    labels, confidence = np.array([best for (best,) in model.top(FRESH[0], 1)]).T
    right = labels == FRESH[1]
    # Confidence is matched to the held-out accuracy, and so shares its sampling error.
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.01 + 3 * model.estimate.error)
    assert right[(confidence > 0.85) & (confidence < 0.95)].mean() == pytest.approx(0.9, abs=0.07)
    # It may also be a little low, because it comes from models that had less to learn from.
    assert (
        -3 * model.estimate.error
        < right.mean() - model.estimate.value
        < 0.01 + 3 * model.estimate.error
    )
    assert model.estimate.baseline == pytest.approx(1 / 6, abs=0.03)


@pytest.mark.parametrize("size", [500, 2500], ids=["folds", "hold-out"])
@pytest.mark.parametrize("options", [{}, {"features": "words", "max_features": 300}])
def test_neither_copies_nor_term_weights_leak_labels_into_the_estimate(size, options):
    random = np.random.default_rng(0)
    texts = [" ".join(map("t{}x".format, row)) for row in random.integers(5000, size=(size, 10))]
    labels = random.integers(2, size=size).tolist()
    copies = texts + [text.upper() + "!" for text in texts] * 2
    assert dragpush.train(copies, labels * 3, **options).estimate.value < 0.58


@pytest.mark.parametrize("method", sorted(set(LEARNERS) - {"exact"}))
@pytest.mark.parametrize("data", [LARGE, TRAINING], ids=["one label", "several"])
def test_calibration_does_not_change_the_papers_methods(method, data):
    with_it, without = (dragpush.train(*data, method=method, holdout=share) for share in (0.1, 0))
    assert_array_equal(with_it.scores(data[0]), without.scores(data[0]))
    assert with_it.predict(data[0]) == without.predict(data[0])
    assert without.estimate is None


def test_predict_top_and_probabilities_agree(model, new_tickets):
    texts = [*new_tickets.texts, "refund " * 5000, "asdfgh qwerty pass"]
    table, tops = model.predict_proba(texts), model.top(texts, k=99)
    assert_allclose(table.sum(axis=1), 1)
    assert model.predict(texts) == [model.labels[k] for k in table.argmax(axis=1)]
    for text, row, pairs in zip(texts, table, tops, strict=True):
        assert pairs == sorted(zip(model.labels, row, strict=True), key=lambda pair: -pair[1])
        assert (model.top(text, 99), model.top(text, 1)) == (pairs, pairs[:1])
        assert_array_equal(model.predict_proba(text), row)


def test_with_nothing_to_go_on_probabilities_are_the_labels_shares(model):
    assert_allclose(model.predict_proba([""])[0], np.array([38, 50, 40, 46, 56, 40]) / 270)
    assert (model.top(""), model.top([""])) == ([], [[]])


def test_keyboard_mashing_is_doubted_even_where_one_label_dominates(tickets):
    model = dragpush.train(tickets.texts, [label == "account" for label in tickets.labels])
    keys = np.random.default_rng(0).choice(list("asdfghjkl"), (50, 40))
    assert max(pairs[0][1] for pairs in model.top(["a " + "".join(k) for k in keys])) < 0.7


@pytest.mark.parametrize("data", [(LARGE, FRESH), (TRAINING, TEST)], ids=["one label", "several"])
def test_min_confidence_does_what_evaluate_says(data):
    (texts, labels), (new, truth) = data
    model = dragpush.train(texts[:60], labels[:60])
    (level,) = (each for each in model.evaluate(new, truth).coverage if each.confidence == 0.7)
    predicted = model.predict(new, min_confidence=0.7)
    assert predicted == [model.predict(text, min_confidence=0.7) for text in new]
    pairs = [
        (np.ravel([] if p is None else p), np.ravel(t))
        for p, t in zip(predicted, truth, strict=True)
    ]
    assert 0 < level.sorted == np.mean([len(given) > 0 for given, _ in pairs]) < 1
    assert level.correct == np.mean([label in true for given, true in pairs for label in given])


def test_the_curve_is_isotonic_regression():
    random = np.random.default_rng(0)
    scores = np.float32(random.integers(-10, 10, 20_000) / 10)
    truth = random.random(20_000) < (scores > 0) * 0.5 + 0.2 + 0.1 * scores
    expected = IsotonicRegression().fit(scores, truth).predict(scores)
    scored = Scored(scores, np.zeros(20_000, np.int64), np.ones((20_000, 3), np.float32))
    assert np.abs(calibrated(scored, fit_curve(scores, truth), np.ones(1)) - expected).mean() < 0.01


def test_a_label_is_always_given_only_where_training_always_had_one():
    labelled = [(text, labels) for text, labels in zip(*TRAINING, strict=True) if labels]
    assert len(dragpush.train(*zip(*labelled, strict=True)).predict(["filler1 filler2"])[0]) >= 1
    assert dragpush.train(*TRAINING).predict(["filler1 filler2"]) == [[]]


def test_wrong_labels_lower_the_cost():
    clean, noisy = (dragpush.train(*overlapping(3000, 0, wrong, 30)) for wrong in (0, 0.2))
    assert noisy.info()["options"]["cost"] < clean.info()["options"]["cost"] / 4


def test_on_few_documents_a_lowered_cost_is_like_a_given_one():
    data = overlapping(1000, 0, 0.3, 30)
    lowered = dragpush.train(*data)
    cost = lowered.info()["options"]["cost"]
    given = dragpush.train(*data, cost=cost)
    assert cost < 0.2
    assert (lowered.predict_proba(data[0]) == given.predict_proba(data[0])).all()


def test_sorted_input_and_a_label_with_one_document():
    labels, texts = zip(*sorted(zip(LARGE[1], LARGE[0], strict=True)), strict=True)
    model = dragpush.train([*texts, "zebra crossing"], [*labels, 6])
    shuffled = dragpush.train(*LARGE)
    assert model.evaluate(*FRESH).accuracy > shuffled.evaluate(*FRESH).accuracy - 0.02
    assert model.predict("zebra crossing") == 6


def test_train_reports_the_estimate_or_why_there_is_none(trained, model, tmp_path):
    out = trained("train", "tickets.csv").out
    assert f"Held-out accuracy: {model.estimate.value:.1%} ± " in out
    assert "commonest label gives 20.7%" in out  # 56 of 270
    assert "At confidence 0.8 it sorts" in out
    (tmp_path / "d.csv").write_text("text,label\nred,a\ngreen,b\n")
    out = trained("train", "d.csv").out
    assert ("too few documents" in out, "%" in out) == (True, False)


def test_predict_adds_the_columns_asked_for(trained, model, new_tickets):
    asked = ["--top", "2", "--score", "Billing", "--min-confidence", "0.8"]
    rows = csv.DictReader(
        trained("predict", "tickets.dragpush", "test.csv", *asked).out.splitlines()
    )
    for row, pairs in zip(rows, model.top(new_tickets.texts, 6), strict=True):
        (best, confidence), (second, runner_up) = pairs[:2]
        assert (row["predicted"], row["suggested"]) == (
            (best, "") if confidence >= 0.8 else ("", best)
        )
        assert row["predicted_2"] == second
        shown = [float(row[name]) for name in ("confidence", "confidence_2", "score_billing")]
        assert shown == pytest.approx([confidence, runner_up, dict(pairs)["billing"]], abs=1e-4)
    assert (
        'no label "sales"'
        in trained("predict", "tickets.dragpush", "--say", "a", "--score", "sales").error
    )
    assert (
        json.loads(trained("info", "tickets.dragpush", "--json").out)["estimate"]["documents"]
        == 270
    )


COOKING = [
    *(
        "How long should I boil an egg?",
        "Can I freeze whipped cream?",
        "Why did my bread not rise?",
    ),
    *("What can I use instead of buttermilk?", "How do I keep rice from sticking to the pot?"),
    *(
        "Is it safe to eat pink pork?",
        "How to get a crisp crust on a pizza",
        "Why is my sauce bitter?",
    ),
]


def test_a_greeting_and_another_subject_get_no_label_but_tickets_do(model, new_tickets):
    assert model.predict(["hello", "thanks"], min_confidence=0.8) == [None, None]
    assert model.predict(COOKING, min_confidence=0.8).count(None) >= 7  # the shop sells pans
    assert model.predict("I was charged twice", min_confidence=0.8) == "billing"
    assert model.predict(new_tickets.texts, min_confidence=0.8).count(None) < 22


def test_texts_far_shorter_than_the_training_texts_are_not_overrated():
    model = dragpush.train(*LARGE)
    cut = [" ".join(text.split()[:2]) for text in FRESH[0]]
    labels, confidence = np.array([best for (best,) in model.top(cut, 1)]).T
    sure = confidence >= np.quantile(confidence, 0.9)
    assert confidence[sure].mean() < (labels == FRESH[1])[sure].mean() + 0.04


def test_no_answer_is_surer_than_noisy_labels_allow():
    model, (texts, _) = dragpush.train(*overlapping(4000, 0, 0.2, 30)), overlapping(2000, 1, 0, 30)
    assert model.predict_proba(texts).max() == pytest.approx(0.8, abs=0.08)
