import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dragpush
from dragpush.learners import LEARNERS
from tests.fitting.test_estimate import evident, tosses, write_csv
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


@pytest.mark.parametrize("count", [1, 500, 520, 1500])
@pytest.mark.parametrize("multilabel", [False, True])
def test_corrections_hold_however_many_there_are(count, multilabel):
    labels = tosses(3000)
    texts = evident(labels, 0)
    new = dragpush.train(texts, labels, multilabel=multilabel).update(
        texts[:count], ["edge"] * count
    )
    assert new.predict(texts[:count]).count(["edge"] if multilabel else "edge") >= 0.99 * count


def test_labels_that_contradict_each_other_are_counted_and_lose_no_other(trained, model, caplog):
    texts, labels = ["see attached"] * 2 + LEGAL, ["billing", "returns", *["legal"] * 3]
    assert model.update(texts, labels).predict(LEGAL) == ["legal"] * 3
    assert "still gets 1 document wrong" in caplog.text
    write_csv(
        "c.csv",
        subject=["", *texts],
        message=["I was charged twice", *[""] * 5],
        queue=["billing", *labels],
    )
    out = trained("update", "tickets.dragpush", "c.csv").out
    assert re.search(r"6 documents.*\n.* [45] corrections.* 1 wrong \(data rows [23]\)", out)


def test_updates_at_the_same_time_all_count(trained):
    names = ["legal", "press", "jobs"]
    for name in names:
        write_csv(f"{name}.csv", subject=[name], message=[f"about {name}"], queue=[name])
    command = [sys.executable, "-m", "dragpush", "update", "tickets.dragpush"]
    running = [subprocess.Popen([*command, f"{name}.csv"]) for name in names]
    assert [process.wait() for process in running] == [0] * 3
    assert dragpush.load("tickets.dragpush").predict(names) == names


def sorted_sheet(run, name, edits, *options, column="predicted"):
    """The test tickets without their labels, as `predict` writes them and a person edits them."""
    out = run("predict", "tickets.dragpush", "test.csv", *options).out
    rows = [{column: ""} | row for row in csv.DictReader(out.splitlines())]
    for place, label in edits.items():
        rows[place][column] = label
    write_csv(name, **{key: [row[key] for row in rows] for key in rows[0] if key != "queue"})


@pytest.mark.parametrize("options", [(), ("--min-confidence", "0.8"), ("--min-confidence", "1")])
@pytest.mark.parametrize("column", ["predicted", "corrected"])
def test_a_sheet_that_nobody_edited_teaches_nothing(trained, options, column):
    sorted_sheet(trained, "same.csv", {}, *options, column=column)
    before = {path: path.read_bytes() for path in Path().glob("[a-z]*")}
    outcome = trained("update", "tickets.dragpush", "same.csv")
    assert (outcome.status, "Learned nothing" in outcome.out) == (0, True)
    assert {path: path.read_bytes() for path in Path().glob("[a-z]*")} == before


def test_only_edited_rows_are_learned_and_an_old_guess_undoes_no_correction(trained, new_tickets):
    names = ["legal", "press", "jobs", "other"]
    for row, name in enumerate(names):
        sorted_sheet(trained, f"{name}.csv", {row: name})
    trained("update", "tickets.dragpush", "--rename", "product=questions")
    for name in names[:3]:
        assert "from 1 document," in trained("update", "tickets.dragpush", f"{name}.csv").out
    assert dragpush.load("tickets.dragpush").predict(new_tickets.texts[:3]) == names[:3]
    trained("update", "tickets.dragpush", "tickets.csv")
    assert "told from old guesses" in trained("update", "tickets.dragpush", "other.csv").error
    assert trained("update", "tickets.dragpush", "other.csv", "--label", "predicted").status == 0


@pytest.mark.parametrize("column", ["queue", "corrected", "actual"])
def test_an_audit_that_changes_no_label_changes_no_estimate(trained, model, column):
    rows = list(csv.DictReader(trained("audit", "tickets.csv").out.splitlines()))
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    write_csv("doubts.csv", **columns | {column: columns["queue"]})
    assert "from 270 documents" in trained("train", "tickets.csv", "doubts.csv").out
    assert dragpush.load("tickets.dragpush").estimate.value == pytest.approx(
        model.estimate.value, abs=0.04
    )


@pytest.mark.parametrize(("column", "documents"), [("predicted", 330), ("corrected", 272)])
@pytest.mark.parametrize("order", [1, -1])
def test_train_takes_a_corrected_sheet_beside_the_original(trained, column, documents, order):
    sorted_sheet(trained, "fixed.csv", {0: "legal", 1: "legal"}, column=column)
    outcome = trained("train", *["tickets.csv", "fixed.csv"][::order], "-o", "new.dragpush")
    assert f"reading the labels from {column}" in outcome.err
    about = dragpush.load("new.dragpush").info()
    assert (about["documents"], about["support"][about["labels"].index("legal")]) == (documents, 2)
    assert about["estimate"]["documents"] == 270  # neither guesses nor errors measure it


def test_in_training_a_correction_replaces_the_row_that_it_corrects(trained, tickets):
    subject, message = tickets.texts[0].split("\n")
    write_csv(
        "doubts.csv",
        subject=[subject],
        message=[message],
        queue=tickets.labels[:1],
        suggested=["x"],
        corrected=["legal"],
    )
    assert "from 270 documents" in trained("train", "tickets.csv", "doubts.csv").out
    assert dragpush.load("tickets.dragpush").predict(tickets.texts[0]) == "legal"


def test_renaming_changes_nothing_but_names(trained, model, new_tickets):
    trained("update", "tickets.dragpush", "--rename", "Billing=a=b", "--rename", "returns=billing")
    new, names = dragpush.load("tickets.dragpush"), {"billing": "a=b", "returns": "billing"}
    assert new.labels == [names.get(label, label) for label in model.labels]
    assert_array_equal(new.predict_proba(new_tickets.texts), model.predict_proba(new_tickets.texts))
    assert new.estimate == model.estimate


@pytest.mark.parametrize("options", [{}, {"method": "lmdp"}, {"multilabel": True}], ids=str)
def test_merged_labels_keep_the_texts_of_both(tickets, new_tickets, options, tmp_path):
    old = dragpush.train(*tickets, **options)
    saved(old.rename({"returns": "Shipping"}), tmp_path)
    new = dragpush.load(tmp_path / "saved.dragpush")
    assert dict(zip(new.labels, new.info()["support"], strict=True))["shipping"] == 56 + 46
    truth = ["shipping" if label == "returns" else label for label in new_tickets.labels]
    assert (
        new.evaluate(new_tickets.texts, truth).micro_f1
        >= old.evaluate(*new_tickets).micro_f1 - 0.02
    )
    assert (len(new.labels), new.estimate) == (5, None)


def test_a_file_may_use_the_names_from_before_a_renaming(trained):
    trained("update", "tickets.dragpush", "test.csv", "--rename", "billing=money")
    about = dragpush.load("tickets.dragpush").info()
    assert (len(about["labels"]), about["support"][about["labels"].index("money")]) == (6, 60)
