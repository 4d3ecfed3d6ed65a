"""`dragpush compile`, and what a container then does with its cache."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import dragpush
from tests.encoders.toy import toy_folder
from tests.terminal import COMMAND

_DROP_CAPABILITY, _OVERRIDE_PERMISSIONS = 24, 1  # Linux's numbers
COMMANDS = """
train tickets.csv --group subject
train tickets.csv --method tangent --features paper -o other.dragpush
train inbox.csv --names queues.txt --encoder toy -o named.dragpush
predict named.dragpush test.csv --top 2 -o out.parquet
predict tickets.dragpush test.csv --keep billing --keep-top 10% -o out.jsonl
predict tickets.dragpush out.jsonl --precision 0.9 -o out.xlsx
evaluate tickets.dragpush test.csv --report report.html --against other.dragpush
explain tickets.dragpush --say parcel
update other.dragpush test.csv --rename product=returns
search tickets.csv parcel --pseudo 2
audit tickets.csv
info tickets.dragpush
"""
RUN_ALL = """
import sys
from dragpush.cli import run
sys.exit(any([run(line.split()) for line in sys.argv[1].strip().splitlines()]))
"""


def heeding_permissions():
    """Without this, root could write anywhere."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(_DROP_CAPABILITY, _OVERRIDE_PERMISSIONS, 0, 0, 0) == 0


def process(*command, **variables):
    options = {"capture_output": True, "text": True, "preexec_fn": heeding_permissions}
    return subprocess.run(command, env=os.environ | variables, **options)


def kernels_in_the_source():
    root = Path(dragpush.__file__).parent.parent
    return {
        ".".join([*path.relative_to(root).with_suffix("").parts, name])
        for path in root.glob("dragpush/**/*.py")
        for name in re.findall(r"@(?:allocating_)?kernel\ndef (\w+)", path.read_text("utf-8"))
    }


def test_a_portable_cache_serves_read_only_on_another_processor(trained):
    done = process(*COMMAND, "compile", "--portable", DRAGPUSH_CACHE_DIR="baked")
    assert (done.returncode, done.stderr) == (0, "")
    (folder,) = Path("baked").iterdir()
    compiled = {path.name.rpartition("-")[0] for path in folder.iterdir()}
    assert {name for name in compiled if name.startswith("dragpush.")} == kernels_in_the_source()

    for path in (folder, folder.parent):
        path.chmod(0o555)
    elsewhere = {
        "DRAGPUSH_CACHE_DIR": "baked",
        "XDG_CACHE_HOME": str(Path("home").absolute()),
        "NUMBA_CPU_NAME": "nehalem" if os.uname().machine == "x86_64" else "cortex-a53",
    }
    here = trained("predict", "tickets.dragpush", "test.csv").out
    there = process(*COMMAND, "predict", "tickets.dragpush", "test.csv", **elsewhere)
    labels = [[row.split(",")[-2] for row in out.splitlines()] for out in (here, there.stdout)]
    assert (there.stderr, labels[1]) == ("", labels[0])

    toy_folder(Path("toy"))
    done = process(sys.executable, "-c", RUN_ALL, COMMANDS, **elsewhere)
    assert (done.returncode, "Compiling" in done.stderr) == (0, False), done.stderr
    assert not list(Path("home").glob("dragpush/*/*"))

    refused = process(*COMMAND, "compile", **elsewhere)
    assert (refused.returncode, "Cannot write to" in refused.stderr) == (1, True)
