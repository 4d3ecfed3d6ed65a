"""--keep-top keeps the best share of all rows, by their unrounded scores."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dragpush
from dragpush.prediction import shards
from dragpush.prediction.ranking import selections_for
from tests.tables.test_exports import lines
from tests.terminal import COMMAND

KEEP = "predict", "m", "--keep", "billing"


@pytest.fixture
def order(run, model, tickets):
    """Writes three shards, and gives their ids with the most like billing first."""
    model.save("m")
    texts = [*tickets.texts, *[""] * 30]
    Path("shards").mkdir()
    for start in (0, 100, 200):
        records = ({"id": n, "text": texts[n]} for n in range(start, start + 100))
        Path(f"shards/{start}.jsonl").write_text(lines(records))
    scores, own = model.scores(tickets.texts), model.labels.index("billing")
    return np.argsort(np.delete(scores, own, 1).max(axis=1) - scores[:, own]).tolist()


def ids_in(*files):
    return [
        json.loads(line)["id"] for file in files for line in Path(file).read_text().splitlines()
    ]


def test_the_best_tenth_of_files_and_its_threshold(run, order):
    outcome = run(*KEEP, "shards", "--keep-top", "10%", "-o", "kept.jsonl", "--rest", "rest.jsonl")
    assert ids_in("kept.jsonl") == sorted(order[:30])
    assert ids_in("rest.jsonl") == sorted({*range(300)} - {*order[:30]})
    run(*KEEP, "shards", re.search(r"--min-score\S+", outcome.err)[0], "-o", "again.jsonl")
    run(*KEEP, "shards", "--keep-top", "0.1", "-o", "alone.jsonl")
    for name in ("again.jsonl", "alone.jsonl"):
        assert Path(name).read_bytes() == Path("kept.jsonl").read_bytes()


def test_shards_share_one_threshold_and_are_scored_once(run, order, monkeypatch):
    run(*KEEP, "shards", "--keep-top", "10%", "-o", "kept/")
    assert ids_in(*sorted(Path("kept").glob("*.jsonl"))) == sorted(order[:30])
    monkeypatch.setattr(shards, "write_scores", None)
    run(*KEEP, "shards", "--keep-top", "100%", "-o", "kept/")
    assert ids_in(*sorted(Path("kept").glob("*.jsonl"))) == sorted(order)  # no empty text


@pytest.mark.parametrize("draft", [".scores/**/z.jsonl/.*.tmp", "z.jsonl/.*.tmp"])
def test_a_run_that_is_killed_in_either_pass_goes_on(run, order, draft):
    Path("shards/z.jsonl").write_bytes(Path("shards/0.jsonl").read_bytes() * 797)
    arguments = *KEEP, "shards", "--keep-top", "10%", "--threads", "1", "-o"
    with subprocess.Popen([*COMMAND, *arguments, "kept/"], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path("kept/.dragpush").glob(draft)):
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "Kept 8,000 of 80,000 rows." in run(*arguments, "kept/").err
    run(*arguments, "whole/")
    for file in Path("whole").glob("*.jsonl"):
        assert Path("kept", file.name).read_bytes() == file.read_bytes()


SCORES = st.floats(-9, 9, width=32) | st.sampled_from([0.0, -0.0, 1.0, -np.inf])


@given(st.lists(st.lists(SCORES, max_size=20), min_size=1, max_size=3), st.floats(0.01, 1))
def test_the_selection_is_that_of_a_stable_sort(tmp_path_factory, parts, share):
    files = [tmp_path_factory.getbasetemp() / f"scores{n}" for n in range(len(parts))]
    kept = []
    for file, scores in zip(files, parts, strict=True):
        np.float32(scores).tofile(file)
    for (_, threshold, ties), scores in zip(selections_for(files, share), parts, strict=True):
        tied = [n for n, score in enumerate(scores) if score == threshold][:ties]
        kept += [score > threshold or n in tied for n, score in enumerate(scores)]
    scores = np.concatenate(parts)
    best = np.argsort(-scores, kind="stable")[: round(share * len(scores))]
    assert np.flatnonzero(kept).tolist() == sorted(best[np.isfinite(scores[best])])


def test_with_several_labels_rows_rank_by_the_labels_own_score(run, tickets):
    model = dragpush.train(tickets.texts, [[label] for label in tickets.labels])
    model.save("m")
    Path("a.jsonl").write_text(lines({"id": n, "text": t} for n, t in enumerate(tickets.texts)))
    run(*KEEP, "a.jsonl", "--keep-top", "10%", "-o", "kept.jsonl")
    scores = model.scores(tickets.texts)[:, model.labels.index("billing")]
    assert ids_in("kept.jsonl") == sorted(np.argsort(-scores)[:27])


@pytest.mark.usefixtures("order")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("shards --keep-top 10%", "--keep LABEL"),
        ("shards --keep billing --keep-top 10", "such as 10%"),
        ("shards --keep billing --keep-top nan%", "such as 10%"),
        ("shards --keep billing --keep-top 5% --min-score 0", "one of them"),
        ("shards --keep billing --min-score 0 --precision 0.9", "no --min-confidence"),
        ("- --keep billing --keep-top 10%", "a pipe does not allow"),
    ],
)
def test_mistakes_in_ranking(run, arguments, message):
    assert message in run("predict", "m", *arguments.split()).error


@pytest.mark.usefixtures("order")
@pytest.mark.parametrize("output", ["kept/", "kept.jsonl"])
def test_a_bad_row_is_counted_once(run, output):
    with Path("shards/0.jsonl").open("a") as shard:
        shard.write("{broken\n")
    outcome = run(*KEEP, "shards", "--keep-top", "10%", "--skip-bad-rows", "-o", output)
    assert set(re.findall(r"Skipped (\d+) bad", outcome.err)) == {"1"}
