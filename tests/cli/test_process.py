"""What only a real process shows: imports, the kernel cache, terminals and pipes."""

import multiprocessing
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest

import dragpush
from dragpush.jit.cache import cache_folders, kept_table
from tests.terminal import COMMAND, on_terminal

# The smallest kernel, so that each case compiles quickly.
ONE_KERNEL = """
import numpy as np
from dragpush.sparse.rows import count_uses
from dragpush.jit.cache import cache_folders
count_uses(np.zeros(1, np.uint32), np.ones(1, np.uint32))
print(cache_folders().writable)
"""


def python(*arguments, **environment):
    chosen = {"DRAGPUSH_CACHE_DIR": "", "NUMBA_CACHE_DIR": ""} if environment else {}
    variables = os.environ | chosen | {name: str(value) for name, value in environment.items()}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)


def imported_by(*arguments):
    lines = python("-X", "importtime", "-m", "dragpush", *arguments).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_no_numerical_library():
    imported = imported_by("train", "--help")
    assert "cyclopts" in imported
    assert not imported & {"numba", "numpy", "pyarrow"}


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize("command", ["train tickets.csv", "predict tickets.dragpush --say hello"])
def test_the_main_job_loads_no_slow_library(command):
    imported = imported_by(*command.split())
    assert "numba" in imported
    assert not imported & {
        "sklearn",
        "pandas",
        "pyarrow",
        "scipy.linalg",
        "onnxruntime",
        "huggingface_hub",
    }


def test_the_first_run_compiles_for_all_commands_and_says_so(run):
    """One pause serves to show, too, that NUMBA_DISABLE_JIT holds for other code alone."""
    run("example")
    commands = [
        "train tickets.csv",
        "predict tickets.dragpush inbox.csv -o out.parquet",
        "train out.parquet --label predicted --features paper --min-df 2",
        "predict out.dragpush --say hello",
    ]
    settings = {"DRAGPUSH_CACHE_DIR": "cache", "NUMBA_DISABLE_JIT": 1}
    notices = [python("-m", "dragpush", *each.split(), **settings).stderr for each in commands]
    assert ["Compiling" in each for each in notices] == [True, False, False, False]

    script = """
import dragpush, numba
model = dragpush.load("tickets.dragpush")
print(model.predict(["my parcel"]), type(numba.njit(lambda: 1)).__name__)
"""
    assert python("-c", script, **settings).stdout == "['shipping'] function\n"


def test_with_no_writable_home_the_cache_is_a_private_temporary_folder(tmp_path):
    (tmp_path / "file").touch()  # nobody can make a folder in a file, not even root
    places = {"HOME": tmp_path / "file", "XDG_CACHE_HOME": "", "TMPDIR": tmp_path}
    first, second = (python("-c", ONE_KERNEL, **places) for _ in range(2))
    assert ("Compiling" in first.stderr, second.stderr) == (True, "")
    private = Path(first.stdout.strip()).parent
    assert (private.parent, private.stat().st_mode & 0o777) == (tmp_path, 0o700)

    private.chmod(0o777)  # now anyone could have put code there
    uncached = python("-c", ONE_KERNEL, **places)
    assert uncached.stdout == "None\n"
    assert "set DRAGPUSH_CACHE_DIR" in uncached.stderr


def test_the_cache_follows_kernel_sources_and_bounds_checks(tmp_path):
    package = shutil.copytree(Path(dragpush.__file__).parent, tmp_path / "dragpush")
    places = {"PYTHONPATH": tmp_path, "DRAGPUSH_CACHE_DIR": tmp_path}
    folders = {python("-c", ONE_KERNEL, NUMBA_BOUNDSCHECK=n, **places).stdout for n in (1, 0)}
    with (package / "sparse" / "rows.py").open("a") as source:
        source.write("# changed\n")
    folders.add(python("-c", ONE_KERNEL, NUMBA_BOUNDSCHECK=0, **places).stdout)
    (package / "new" / "deep").mkdir(parents=True)
    (package / "new" / "deep" / "kernels.py").write_text("LIMIT = 1\n")
    folders.add(python("-c", ONE_KERNEL, NUMBA_BOUNDSCHECK=0, **places).stdout)
    assert len(folders) == 4


def test_progress_bars_show_only_on_a_terminal(trained):
    assert "Reading words" in on_terminal("train", "tickets.csv")
    assert "Reading words" not in trained("train", "tickets.csv").err


@pytest.mark.usefixtures("trained")
def test_control_characters_do_not_reach_a_terminal():
    Path("in.jsonl").write_text(
        '{"subject": "\\u001b]0;title\\u0007", "message": "\x9b2J"}', "utf-8"
    )
    Path("in.csv").write_text(
        "subject,message\n" + "a fine day,fine\n" * 50 + "\x1b]0;title\x07,b\n"
    )
    shown = on_terminal("predict", "tickets.dragpush", "in.csv", "in.jsonl")
    assert shown.count(r"\x1b]0;title\x07") == 2
    assert not {"\x07", "\x9b"} & set(shown)


@pytest.mark.usefixtures("trained")
def test_a_closed_pipe_is_no_error_message():
    command = [*COMMAND, "predict", "tickets.dragpush", *["tickets.csv"] * 9]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_train_leaves_the_old_model(number):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    command = [*COMMAND, "train", "tickets.csv", "--passes", "1000000000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()  # which says the columns, just before it learns
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("dragpush: interrupted.\n", 130)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_python_can_train_again_after_an_interrupt(tickets, model, request):
    # A shell starts a background job with this signal ignored, and then training would never end.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        dragpush.train(*tickets, passes=10**9, threads=2)
    assert dragpush.train(*tickets, threads=2).predict(tickets.texts) == model.predict(
        tickets.texts
    )


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize(
    "command", ["train tickets.csv", "predict tickets.dragpush test.csv -o inbox.csv"]
)
def test_a_full_disk_is_named_and_loses_nothing(command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = subprocess.run(
        [*COMMAND, *command.split()], capture_output=True, text=True, preexec_fn=limit
    )
    assert done.returncode == 1
    assert re.fullmatch(
        r"dragpush: (tickets.dragpush|inbox.csv): File too large.", done.stderr.splitlines()[-1]
    )
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_model_that_has_predicted_works_in_other_processes(model, tickets, start):
    texts, predict = tickets.texts * 20, partial(model.predict, threads=2)
    expected = predict(texts)
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply_async(predict, [texts]).get(timeout=120) == expected


def test_a_damaged_table_in_the_cache_is_built_again():
    path = cache_folders().writable / f"table-{os.getpid()}"
    assert kept_table(path.name, lambda: [1, 2, 3]) == [1, 2, 3]
    assert kept_table(path.name, list) == [1, 2, 3]
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert kept_table(path.name, lambda: [4]) == [4]
    path.unlink()


def test_a_kernel_file_that_was_cut_short_is_compiled_again(tmp_path):
    def compiles():
        return "Compiling" in python("-c", ONE_KERNEL, DRAGPUSH_CACHE_DIR=tmp_path).stderr

    compiles()
    (kernel,) = tmp_path.glob("*/*")
    kernel.write_bytes(kernel.read_bytes()[:-100])
    assert [compiles(), compiles()] == [True, False]


def test_a_cache_on_a_full_disk_stops_no_run(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    done = python("-B", "-c", full + ONE_KERNEL, DRAGPUSH_CACHE_DIR=tmp_path)
    assert Path(done.stdout.strip()).parent == tmp_path
    assert not list(tmp_path.glob("*/*"))


def test_a_cache_serves_the_package_wherever_that_is_moved(tmp_path):
    python("-c", ONE_KERNEL, DRAGPUSH_CACHE_DIR=tmp_path / "cache")
    shutil.copytree(Path(dragpush.__file__).parent, tmp_path / "dragpush")
    (tmp_path / "cache").rename(tmp_path / "moved")
    places = {"PYTHONPATH": tmp_path, "DRAGPUSH_CACHE_DIR": tmp_path / "moved"}
    assert python("-c", ONE_KERNEL, **places).stderr == ""
