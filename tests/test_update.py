import csv
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dragpush
from dragpush.learners import LEARNERS
from tests.support import saved
from tests.test_multilabel import TEST, TRAINING

LEGAL = ["my solicitor will sue you", "court summons from my lawyer", "a lawyer says I can sue"]


@pytest.mark.parametrize(
    "options",
    [
        *({"method": m} for m in LEARNERS),
        {"features": "paper"},
        {"min_df": 2},
        {"max_features": 900},
    ],
    ids=str,
)
def test_corrections_take_effect_and_the_rest_holds(tickets, new_tickets, options, tmp_path):
    old = dragpush.train(*tickets, **options)
    before = saved(old, tmp_path)
    texts, labels = [*new_tickets.texts[:17], *LEGAL], [*new_tickets.labels[:17], *["legal"] * 3]
    saved(old.update(texts, labels), tmp_path)
    new = dragpush.load(tmp_path / "saved.dragpush")
    assert new.predict(texts) == labels
    assert new.predict("our lawyer will sue") == "legal"
    assert new.labels[new.predict_proba(LEGAL[0]).argmax()] == new.top(LEGAL[0])[0][0] == "legal"
    rest = new_tickets.texts[17:], new_tickets.labels[17:]
    assert new.evaluate(*rest).accuracy >= old.evaluate(*rest).accuracy - 0.07  # 3 tickets
    assert saved(old, tmp_path) == before


def test_a_correction_overrules_a_confident_answer(model, tickets):
    new = model.update(["I was charged twice"], ["technical"])
    assert new.predict("I was charged twice") == "technical"
    assert new.evaluate(*tickets).accuracy > 0.98


def test_a_document_that_is_already_right_moves_little(model, tickets, new_tickets):
    new = model.update(tickets.texts[:1], tickets.labels[:1])
    assert np.abs(new.scores(new_tickets.texts) - model.scores(new_tickets.texts)).max() < 0.1


def test_a_dropped_word_does_not_pass_for_a_new_one():
    model = dragpush.train(
        ["the cat", "the cat", "the dog", "the dog"], list("ccdd"), features="words", max_features=2
    )
    assert model.update(["the puppy"], ["d"]).predict(["the", "puppy"]) == [None, "d"]


def test_several_labels():
    old = dragpush.train(*TRAINING)
    new = old.update(["goal match art1 art2", "goal referee"], [["sport", "art"], ["sport"]])
    assert list(map(set, new.predict(["goal match art1 art2", "referee goal"]))) == [
        {"sport", "art"},
        {"sport"},
    ]
    assert new.evaluate(*TEST).micro_f1 > old.evaluate(*TEST).micro_f1 - 0.02


@pytest.mark.parametrize("column", ["predicted", "queue", "corrected", "Right queue"])
def test_the_command_reads_a_corrected_sheet(trained, column):
    rows = list(
        csv.DictReader(trained("predict", "tickets.dragpush", "inbox.csv").out.splitlines())
    )
    with Path("fixed.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0] | {column: ""}))
        writer.writeheader()
        fixes = ["Returns ", "biling", "", "", "", ""]
        writer.writerows(row | {column: fix} for row, fix in zip(rows, fixes, strict=True))
    before = Path("tickets.dragpush").read_bytes()
    outcome = trained("update", "tickets.dragpush", "fixed.csv")
    assert "Skipped 4 documents without a label" in outcome.err
    assert 'New label "biling", from 1 document. Is it a typo for "billing"?' in outcome.err
    assert Path("tickets.previous.dragpush").read_bytes() == before

    command = [
        "evaluate",
        "tickets.dragpush",
        "fixed.csv",
        "--label",
        column,
        "--against",
        "tickets.previous.dragpush",
    ]
    against = json.loads(trained(*command, "--json").out)["against"]
    assert (against["accuracy"], against["fixed_rows"], against["broken_rows"]) == (0, [1, 2], [])
    assert "accuracy went from 0.0% to 100.0%" in trained(*command).out


def test_with_an_output_the_model_stays(trained, tickets, model):
    trained("update", "tickets.dragpush", "test.csv", "-o", "new.dragpush")
    assert_array_equal(dragpush.load("tickets.dragpush").scores("refund"), model.scores("refund"))
    assert dragpush.load("new.dragpush").info()["documents"] == 330


def test_corrections_in_two_places_need_the_users_word(trained):
    sheet = trained("predict", "tickets.dragpush", "test.csv").out
    Path("same.csv").write_text(sheet, "utf-8")
    assert (
        "right labels from queue"
        in trained("update", "tickets.dragpush", "same.csv", "-o", "new").err
    )
    Path("typed.csv").write_text(sheet.replace(",billing,billing,", ",billing,legal,"), "utf-8")
    assert "any of: queue, predicted" in trained("update", "tickets.dragpush", "typed.csv").error
    trained("audit", "tickets.csv", "-o", "doubts.csv")
    assert "any of: queue, suggested" in trained("update", "tickets.dragpush", "doubts.csv").error


def test_corrections_count_in_whichever_file_they_are(trained):
    for name, fix in (("a.csv", ""), ("b.csv", "legal")):
        Path(name).write_text(
            f"subject,message,predicted,corrected\nlawyer,I will sue,billing,{fix}\n"
        )
    trained("update", "tickets.dragpush", "a.csv", "b.csv")
    assert dragpush.load("tickets.dragpush").predict("lawyer") == "legal"


def test_more_documents_do_not_spoil_a_model_with_a_threshold():
    def tagged(count, seed):
        """Each of 40 tags shows in the text only most of the time, so the best cut is a low one."""
        random = np.random.default_rng(seed)
        tags = [random.choice(40, 2, replace=False).tolist() for _ in range(count)]
        cues = [
            [tag if random.random() < 0.6 else random.integers(40) for tag in own] for own in tags
        ]
        return [" ".join(f"t{cue}x{random.integers(30)}" for cue in own) for own in cues], tags

    model, test = dragpush.train(*tagged(3000, 0), features="words"), tagged(2000, 1)
    updated = model.update(*tagged(3000, 2))
    assert updated.evaluate(*test).micro_f1 > model.evaluate(*test).micro_f1


def test_a_batch_of_one_label_takes_little_from_the_others():
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(600, 5.0), 6)

    def texts_of(labels):
        return [" ".join(f"w{n}" for n in random.choice(600, 30, p=topics[k])) for k in labels]

    old, batch, new = np.arange(2400) % 6, np.zeros(400, int), np.arange(3000) % 6
    model, unseen = dragpush.train(texts_of(old), old), texts_of(new)
    before = model.evaluate(unseen, new).accuracy
    assert 0.6 < before < 0.9
    assert model.update(texts_of(batch), batch).evaluate(unseen, new).accuracy > before - 0.01
