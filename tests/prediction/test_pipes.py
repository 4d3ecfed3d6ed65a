"""Another program can keep `predict` as a child, and ask it a line at a time."""

import csv
import gzip
import json
import os
import select
import subprocess
from pathlib import Path
from threading import Timer

import pytest
import zstandard

from tests.tables.test_exports import lines
from tests.terminal import COMMAND

QUESTIONS = ["Charged twice, refund", "My café parcel is late", "", "I cannot log in"]


def next_line(process):
    assert select.select([process.stdout], [], [], 120)[0], "the answer does not come"
    return process.stdout.readline().decode()


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize(
    ("header", "line"),
    [("", "{}"), ("", '{{"text": "{}"}}'), ("id,text\n", '7,"{}"')],
    ids=["plain", "json", "csv"],
)
def test_each_line_is_answered_before_the_next_is_sent(model, tmp_path, header, line, threads):
    model.save(tmp_path / "m")
    command = [*COMMAND, "predict", tmp_path / "m", "-", "--threads", threads]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(header.encode())
        for question in QUESTIONS:
            process.stdin.write((line.format(question) + "\n").encode())
            if "text" in line:
                label = json.loads(next_line(process))["predicted"]
            else:
                if question is QUESTIONS[0]:
                    assert next_line(process).endswith("text,predicted,confidence\n")
                label = next(csv.reader([next_line(process)]))[-2] or None
            assert label == model.predict(question)
        assert process.communicate()[0] == b""
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("first", "options", "rows"),
    [
        ("ok,thanks\n", [], ["ok,thanks", "7,my card"]),
        ("number,ticket_text\n", [], ["my card"]),
        ("wrong category,fix it\n", [], ["wrong category,fix it", "7,my card"]),
        ("ticketId,messageBody\n", [], ["my card"]),
        ("Nummer,Anliegen\n", [], ["my card"]),
        ("nummer,anliegen\n", ["--text", "anliegen"], ["my card"]),
    ],
)
def test_a_first_line_alone_is_a_header_only_if_it_names_a_column(
    model, run, monkeypatch, first, options, rows
):
    model.save("m")
    reader, writer = os.pipe()
    os.write(writer, first.encode())
    later = Timer(0.5, lambda: (os.write(writer, b"7,my card\n"), os.close(writer)))
    with os.fdopen(reader) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        later.start()
        shown = run("predict", "m", "-", *options).out
    later.join()
    assert [row[-3] for row in csv.reader(shown.splitlines()[1:])] == rows


def test_a_child_ends_when_no_one_reads_its_answers(model, tmp_path):
    model.save(tmp_path / "m")
    command = [*COMMAND, "predict", tmp_path / "m", "-", "--threads", "3"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(b'{"text": "hello"}\n')
        process.stdin.flush()
        assert process.wait(120) == 141


def test_a_lone_bracket_is_no_text(model, run, monkeypatch):
    model.save("m")
    reader, writer = os.pipe()
    os.write(writer, b"[\n")
    rest = b'{"text": "I was charged twice"}]\n'
    Timer(0.5, lambda: (os.write(writer, rest), os.close(writer))).start()
    with os.fdopen(reader) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        assert json.loads(run("predict", "m", "-").out)[0]["predicted"] == "billing"


def test_a_table_beside_the_pipe_still_waits_for_late_columns(model, tmp_path):
    model.save(tmp_path / "m")
    command = [*COMMAND, "predict", "m", "-", "--keep", "billing", "--rest", "rest.csv"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, cwd=tmp_path, **pipes) as process:
        process.stdin.write(lines([{"text": "I was charged twice"}]).encode())
        assert "billing" in next_line(process)
        process.communicate(lines([{"text": QUESTIONS[1], "late": 1}]).encode())
    assert (tmp_path / "rest.csv").read_text("utf-8").startswith("text,late,predicted")


@pytest.mark.parametrize("name", ["o.jsonl.gz", "o.jsonl.zst", "o.csv.gz", "o.parquet", "o.json"])
def test_threads_do_not_change_an_output(run, model, tickets, monkeypatch, name):
    model.save("m")
    Path("a.jsonl").write_text(lines({"text": text} for text in tickets.texts * 50))
    monkeypatch.setattr("dragpush.tables.source.BATCH_SIZE", 100_000)
    outputs = []
    for threads in (1, 5):
        assert run("predict", "m", "a.jsonl", "-o", name, "--threads", threads).status == 0
        outputs.append(Path(name).read_bytes())
    assert outputs[0] == outputs[1]
    if name.startswith("o.jsonl"):
        first_frame = zstandard.ZstdDecompressor().decompressobj().decompress
        rows = (gzip.decompress if name.endswith("gz") else first_frame)(outputs[0]).splitlines()
        assert [json.loads(row)["predicted"] for row in rows] == model.predict(tickets.texts) * 50
