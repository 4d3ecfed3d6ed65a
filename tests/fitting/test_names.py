"""Training from the labels' names."""

from pathlib import Path

import pytest

import dragpush
from dragpush import DragpushError
from dragpush.inputs.names import queries_of
from dragpush.tables.names_file import read_names
from tests.labelling.test_labelling import QUEUES
from tests.support import saved


def test_names_read_as_words():
    names = {
        "card_arrival": None,
        "CardLost": "or stolen",
        "ATMFees": "",
        "sci.space": "",
        7: "luck",
    }
    assert [*queries_of(names).values()] == [
        *("card arrival", "card lost: or stolen", "atm fees", "sci space", "7: luck")
    ]


@pytest.mark.parametrize(("encoder", "least"), [(None, 0.3), ("english", 0.55)])
def test_names_alone_beat_guessing_and_claim_nothing(tickets, new_tickets, encoder, least):
    model = dragpush.train(tickets.texts, names=QUEUES, encoder=encoder)
    assert (model.labels, model.estimate) == (QUEUES, None)
    assert model.evaluate(*new_tickets).accuracy > least
    assert model.predict(new_tickets.texts, min_confidence=0.8) == [None] * 60


def test_the_pile_teaches_words_that_no_name_has():
    pile = [
        "invoice refund",
        "refund invoice please",
        "parcel courier",
        "the courier has my parcel",
    ]
    model = dragpush.train(pile, names={"a": "invoice", "b": "parcel"})
    assert model.predict(["refund", "courier"]) == ["a", "b"]


def test_labelled_rows_count_in_full(tickets, new_tickets):
    some = [label if row % 2 else None for row, label in enumerate(tickets.labels)]
    alone, named = (
        dragpush.train(tickets.texts, some),
        dragpush.train(tickets.texts, some, names=QUEUES),
    )
    before, after = (each.evaluate(*new_tickets) for each in (alone, named))
    assert after.accuracy >= before.accuracy - before.accuracy_error
    assert named.predict(tickets.texts[1::2]) == tickets.labels[1::2]
    assert named.estimate.documents == 67  # the other half made the guesses


def test_no_label_is_an_answer_and_none_is_not():
    texts, labels = (
        ["red apple", "hello there", "green apple", "red car"],
        [["red", "apple"], [], None, None],
    )
    model = dragpush.train(texts, labels, names=["red", "apple"])
    assert model.info()["documents"] - model.info()["guessed"] == 2
    assert model.predict("hello there") == []


def test_threads_do_not_change_the_model(tickets, tmp_path):
    one, many = (dragpush.train(tickets.texts, names=QUEUES, threads=n) for n in (1, 4))
    assert saved(one, tmp_path) == saved(many, tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "names="),
        ({"names": "billing"}, "list of labels"),
        ({"names": ["billing"]}, "two labels"),
        ({"names": ["billing", "Billing"]}, "twice"),
        ({"names": ["billing", None]}, "not the name"),
        ({"names": ["a", "b"], "time": [1, 2]}, "Leave out the time"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(DragpushError, match=message):
        dragpush.train(["one text", "another"], **arguments)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", "\ufeffbilling: charges, refunds\r\n\r\n topic:café \r\n".encode()),
        ("names", "billing:charges, refunds\ntopic:café:".encode("utf-16")),
        ("names.csv", 'id,team,notes\n1,billing,"charges, refunds"\n2,topic:café,'.encode()),
        ("names.txt", "billing: charges, refunds\ntopic:café: ".encode()),
        (
            "names.csv",
            'Our queues\n\nname,description\nbilling,"charges, refunds"\ntopic:café,'.encode(),
        ),
        ("names.txt", "billing\tcharges, refunds\ntopic:café".encode()),
        ("names.csv", 'billing,"charges, refunds"\ntopic:café,\n'.encode()),
        ("names.csv", "Description;Queue\ncharges, refunds;billing\n;topic:café\n".encode()),
        (
            "names.jsonl",
            '{"name":"billing","description":"charges, refunds"}\n{"name":"topic:café"}'.encode(),
        ),
    ],
)
def test_names_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_names(tmp_path / name) == {"billing": "charges, refunds", "topic:café": ""}


def test_the_command_shows_shares_and_no_estimate(run):
    run("example")
    Path("queues.txt").write_text("\n".join(QUEUES))
    outcome = run("train", "inbox.csv", "--names", "queues.txt")
    assert "a typical text" in outcome.out
    assert ("Held-out" in outcome.out, "no probability" in outcome.out) == (False, True)
    assert "no probability" in run("predict", "inbox.dragpush", "--say", "billing").err
    both = run("train", "inbox.csv", "test.csv", "--names", "queues.txt")
    assert "60 labelled documents" in both.out
    assert "Held-out" in both.out


@pytest.mark.parametrize("column", ["predicted", "corrected"])
def test_a_corrected_sheet_counts_beside_the_pile_but_does_not_measure(run, column):
    run("example")
    rows = [f"gift,wrap number {word},account,0.5" for word in ("one", "two", "three")]
    typed = (
        "subject,message,predicted,confidence"
        if column == "predicted"
        else "subject,message,corrected,predicted"
    )
    Path("sorted.csv").write_text("\n".join([typed, *rows]))
    outcome = run("train", "sorted.csv", "tickets.csv", "--names", "queues.txt", "-o", "m")
    model = dragpush.load("m")
    assert "273 labelled documents" in outcome.out
    assert (model.predict("gift wrap"), model.estimate.documents) == ("account", 270)
    assert model.info()["columns"]["label"] == ["queue"]
