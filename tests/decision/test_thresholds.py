"""`precision`, and a `min_confidence` for each label."""

import csv
import json

import numpy as np
import pytest

import dragpush
from dragpush import DragpushError
from tests.decision.test_confidence import FRESH, LARGE, overlapping
from tests.test_multilabel import TRAINING


@pytest.fixture(scope="module")
def doubtful():
    return dragpush.train(*LARGE, holdout=0.3)


@pytest.mark.parametrize("precision", [0.8, 0.9])
def test_precision_is_met_on_fresh_text_and_little_is_wasted(doubtful, precision):
    given = np.array(doubtful.predict(FRESH[0], precision=precision))
    kept = np.not_equal(given, None)
    assert precision - 0.02 < (given == FRESH[1])[kept].mean() < precision + 0.04
    assert given.tolist() == [doubtful.predict(text, precision=precision) for text in FRESH[0]]


def test_a_precision_that_was_never_reached_is_refused_with_one_that_was():
    noisy = dragpush.train(*overlapping(3000, 0, wrong=0.3))
    with pytest.raises(DragpushError, match=r"Ask for a precision of 0\.[67]") as refusal:
        noisy.predict("w1", precision=0.95)
    offered = float(str(refusal.value).split("precision of ")[1].split()[0])
    assert any(label is not None for label in noisy.predict(FRESH[0], precision=offered))
    with pytest.raises(DragpushError, match="no held-out answers"):
        dragpush.train(*LARGE, holdout=0).predict("w1", precision=0.5)


def test_each_label_has_its_own_threshold_and_evaluate_tells_what_it_does(doubtful):
    asked = {0: 0.9, 1: 0, None: 0.6}
    tops = [pairs[0] for pairs in doubtful.top(FRESH[0], 1)]
    expected = [label if p >= asked.get(label, 0.6) else None for label, p in tops]
    assert doubtful.predict(FRESH[0], min_confidence=asked) == expected

    result, truth = doubtful.evaluate(*FRESH, min_confidence=asked), np.array(FRESH[1])
    assert sorted(result.accepted_by_label) == list(range(6))
    for label, accepted in result.accepted_by_label.items():
        answers, kept = sum(best == label for best, _ in tops), np.equal(expected, label)
        assert (accepted.answers, accepted.sorted) == (answers, kept.sum() / answers)
        assert accepted.precision == (truth[kept] == label).mean()
    assert result.accepted.sorted == np.not_equal(expected, None).mean()
    with pytest.raises(DragpushError, match='no label "9"'):
        doubtful.predict("w1", min_confidence={9: 0.5})


def test_with_several_labels_the_best_can_be_withheld_alone():
    model = dragpush.train(*TRAINING)
    text = next(text for text, labels in zip(*TRAINING, strict=True) if len(labels) == 2)
    first, second = model.predict(text)
    assert model.predict(text, min_confidence={first: 1}) == [second]
    assert model.predict([text], min_confidence={first: 1}) == [[second]]


def test_keep_takes_a_losing_label_only_at_a_level_set_for_it(trained, model, new_tickets):
    def kept(*options):
        out = trained("predict", "tickets.dragpush", "test.csv", "--keep", "billing", *options).out
        return len(out.splitlines()) - 1

    wins = model.predict(new_tickets.texts).count("billing")
    assert kept("--min-confidence", "returns=0.9") == wins >= kept("--precision", "0.5")
    likely = model.predict_proba(new_tickets.texts)[:, model.labels.index("billing")] >= 0.05
    assert kept("--min-confidence", "billing=0.05") == likely.sum() > wins


def test_the_commands(trained, model, new_tickets):
    options = "--precision", "0.9", "--min-confidence", "Billing=0.99"
    asked = {"precision": 0.9, "min_confidence": {"billing": 0.99}}
    rows = csv.DictReader(
        trained("predict", "tickets.dragpush", "test.csv", *options).out.splitlines()
    )
    expected = model.predict(new_tickets.texts, **asked)
    assert [row["predicted"] or None for row in rows] == expected
    assert 0 < expected.count("billing") < model.predict(new_tickets.texts).count("billing")

    command = "evaluate", "tickets.dragpush", "test.csv", *options
    assert (
        json.loads(trained(*command, "--json").out)
        == model.evaluate(*new_tickets, **asked).as_dict()
    )
    assert ["billing", "0.99"] in [line.split()[:2] for line in trained(*command).out.splitlines()]
    assert "LABEL=NUMBER" in trained(*command, "--min-confidence", "high").error
