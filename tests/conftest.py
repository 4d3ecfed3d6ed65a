import csv
from importlib.resources import files
from typing import NamedTuple

import pytest
from hypothesis import settings

import dragpush
from dragpush import cli
from dragpush.inputs.stored_texts import Collector, SpilledTexts

pytest_plugins = ["tests.browser"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
# For fuzzing, with --hypothesis-profile=fuzz.
settings.register_profile(
    "fuzz", derandomize=False, max_examples=5000, deadline=None, database=None
)
settings.load_profile("seeded")


class Data(NamedTuple):
    texts: list
    labels: list


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The message of a command that failed cleanly."""
        assert self.status != 0
        assert "Traceback" not in self.err
        last = self.err.splitlines()[-1]
        assert last.startswith("dragpush: ")
        return last


def example(name):
    rows = list(
        csv.DictReader((files("dragpush") / "example" / name).read_text("utf-8").splitlines())
    )
    return Data([f"{r['subject']}\n{r['message']}" for r in rows], [r["queue"] for r in rows])


@pytest.fixture(scope="session")
def tickets():
    return example("tickets.csv")


@pytest.fixture(scope="session")
def new_tickets():
    return example("test.csv")


@pytest.fixture(scope="session")
def model(tickets):
    return dragpush.train(*tickets)


@pytest.fixture
def spills(monkeypatch):
    """For each time that texts were collected, whether they went to disk."""
    seen, result = [], Collector.result

    def watched(collector):
        texts = result(collector)
        seen.append(isinstance(texts, SpilledTexts))
        return texts

    monkeypatch.setattr(Collector, "result", watched)
    return seen


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def trained(run):
    """Like `run`, in a folder with the example files and tickets.dragpush."""
    assert run("example").status == 0
    assert run("train", "tickets.csv").status == 0
    return run
