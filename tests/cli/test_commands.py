import csv
import io
import json
import re
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import dragpush
from dragpush import cli

INBOX_QUEUES = ["shipping", "technical", "billing", "product", "returns", "account"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_train_says_which_columns_it_chose_and_what_to_run_next(run, model, tickets):
    run("example")
    outcome = run("train", "tickets.csv", "-o", "my model")
    assert "text from subject, message and the label from queue" in outcome.err
    assert "dragpush predict 'my model'" in outcome.out
    assert_array_equal(dragpush.load("my model").scores(tickets.texts), model.scores(tickets.texts))


def test_options_reach_the_learner(trained, tickets):
    options = "--method lmdp --features paper --no-sublinear-tf --min-df 2 --min-margin 0.2"
    trained("train", "tickets.csv", *options.split(), "--class-weight", "Billing=3")
    expected = dragpush.train(
        *tickets,
        method="lmdp",
        features="paper",
        sublinear_tf=False,
        min_df=2,
        min_margin=0.2,
        class_weight={"billing": 3},
    )
    assert_array_equal(dragpush.load("tickets.dragpush").scores("bill"), expected.scores("bill"))


def test_a_weight_column_decides_between_copies(run):
    Path("d.csv").write_text("text,label,w\nred,a,1\nblue,a,9\nred,b,9\nblue,b,1\n")
    run("train", "d.csv", "--weight", "w")
    assert run("predict", "d.dragpush", "--say", "red", "--say", "blue").out.split()[0] == "b"


def test_predict_adds_a_column_to_each_row(trained):
    rows = rows_of(trained("predict", "tickets.dragpush", "inbox.csv").out)
    assert [row["predicted"] for row in rows] == INBOX_QUEUES
    for row, original in zip(rows, rows_of(Path("inbox.csv").read_text("utf-8")), strict=True):
        assert list(row.items())[:3] == list(original.items())


def test_predict_reads_several_files_and_standard_input(trained, monkeypatch):
    piped = b'{"Subject": "charged twice", "message": "", "extra": 1}\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    rows = rows_of(trained("predict", "tickets.dragpush", "inbox.csv", "-").out)
    assert [row["predicted"] for row in rows] == [*INBOX_QUEUES, "billing"]
    assert (rows[-1]["subject"], rows[-1]["extra"], rows[0]["extra"]) == ("charged twice", "1", "")


def test_say_prints_a_line_for_each_text(trained):
    outcome = trained("predict", "tickets.dragpush", "--say", "-charged twice", "--say", "?")
    assert re.fullmatch(r"billing \(\d+%\)\n\(no label\)\n", outcome.out)
    assert "No label for 1 text" in outcome.err


def test_evaluate_prints_a_table_or_json(trained, model, new_tickets):
    expected = model.evaluate(*new_tickets)
    report = json.loads(trained("evaluate", "tickets.dragpush", "test.csv", "--json").out)
    assert report == expected.as_dict()
    assert report["labels"]["billing"]["support"] == 10
    lines = trained("evaluate", "tickets.dragpush", "test.csv").out.splitlines()
    assert lines[1].split() == ["accuracy", f"{expected.accuracy:.1%}"]


def test_info_describes_the_model(trained):
    about = json.loads(trained("info", "tickets.dragpush", "--json").out)
    assert (about["documents"], about["columns"]["text"]) == (270, ["subject", "message"])
    assert ["shipping", "56"] in [
        line.split()[:2] for line in trained("info", "tickets.dragpush").out.splitlines()
    ]


@pytest.mark.parametrize("command", ["", *(name for name in cli.app if name[0] != "-")])
def test_help_shows_an_example(run, command):
    assert f"\n  dragpush {command}" in run(*command.split(), "--help").out


def test_version(run):
    assert run("--version").out.strip() == dragpush.__version__


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nowhere.csv", "nowhere.csv: No such file"),
        ("train", "Name a file"),
        ("train empty.csv", "empty.csv is empty"),
        ("train header.csv", "header.csv has a header but no rows"),
        ("train one.csv", 'column "label" has only the label "a"'),
        ("train tickets.csv --text body", 'no column "body". Its columns are: id, subject,'),
        ("train tickets.csv --label team", "Try --label queue"),
        ("train tickets.csv --text queue --label queue", "both the text and the label"),
        ("train tickets.csv --weight id", 'data row 1: the weight in "id" is "T-'),
        ("train tickets.csv --class-weight heavy", "LABEL=WEIGHT"),
        ("train tickets.csv --passes -1", "passes must be a whole number"),
        ("train tickets.csv --method svm", "svm"),
        ("train tickets.csv --colour", "--colour"),
        ("train tickets.csv -o tickets.csv", "a name for data"),
        ("train tickets.csv -o nowhere/m", "nowhere/m: No such file"),
        ("train tickets.csv --label id", "look like ids"),
        ("predict tickets.dragpush . -o test.csv", "is also an input"),
        ("train inbox.csv", "no evident label column"),
        ("predict nowhere.dragpush --say hi", "nowhere.dragpush: No such file"),
        ("predict inbox.csv tickets.dragpush", "inbox.csv is damaged, or is not a dragpush model"),
        ("predict tickets.dragpush", "either files to sort or --say"),
        ("predict tickets.dragpush one.csv", 'no column "subject"'),
        ("predict tickets.dragpush inbox.csv -o inbox.csv", "is also an input"),
        ("predict tickets.dragpush inbox.csv -o out.doc", "cannot write .doc"),
        ("predict tickets.dragpush inbox.csv --threads 0", "threads must be"),
        ("evaluate tickets.dragpush inbox.csv", 'no column "queue"'),
        ("evaluate tickets.dragpush --report tickets.csv test.csv", "a name for data"),
        ("evaluate tickets.dragpush test.csv --report notes", "another kind of file"),
        ("evaluate tickets.dragpush test.csv --report model", "model is a model"),
        ("train tickets.csv -o notes", "another kind of file"),
        ("update tickets.dragpush test.csv -o notes", "another kind of file"),
        ("predict tickets.dragpush test.csv -o model", "model is a model"),
        ("predict tickets.dragpush test.csv --keep billing --rest notes", "Give --rest another"),
        ("audit tickets.csv -o notes", "another kind of file"),
        ("update tickets.dragpush --rename billing", "OLD=NEW"),
        ("update tickets.dragpush --rename sales=x", 'no label "sales"'),
        ("update tickets.dragpush --rename billing=", "one new name"),
        ("train tickets.csv --time when", 'no column "when"'),
        ("info empty.csv", "empty.csv is damaged"),
    ],
)
def test_a_mistake_gets_one_line(trained, command, message):
    Path("empty.csv").touch()
    Path("notes").write_text("Call the bank.")
    Path("model").write_bytes(Path("tickets.dragpush").read_bytes())
    Path("header.csv").write_text("text,label\n")
    Path("one.csv").write_text("text,label\nred,a\ngreen,a\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = trained(*command.split())
    assert message in outcome.error
    assert outcome.out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "train tickets.csv -o",
        "predict tickets.dragpush inbox.csv -o",
        "evaluate tickets.dragpush test.csv --report",
    ],
)
def test_a_command_replaces_its_own_output_whatever_its_name(trained, command):
    assert [trained(*command.split(), "out").status for _ in range(2)] == [0, 0]


def test_example_does_not_overwrite_a_users_file(run):
    Path("test.csv").write_text("mine")
    assert "test.csv exists" in run("example").error
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_empty_rows_need_no_weight(run):
    rows = "text,label,w\nred apple,fruit,2\nred wine,drink,1\n"
    for name, ending in (("clean", ""), ("padded", ",,\n,,\n")):
        Path(f"{name}.csv").write_text(rows + ending)
        assert run("train", f"{name}.csv", "--weight", "w").status == 0
    assert Path("padded.dragpush").read_bytes() == Path("clean.dragpush").read_bytes()
