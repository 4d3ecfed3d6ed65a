"""`dragpush serve` under load on this machine, beside an empty FastAPI route. It needs wrk."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from fastapi import FastAPI

import dragpush
from benchmarks.corpora import read_split
from benchmarks.report import print_table

CONNECTIONS, SECONDS, PORT = 64, 30, 8731
URL = f"http://127.0.0.1:{PORT}"

empty = FastAPI()


@empty.post("/predict")
async def nothing() -> dict[str, list[str]]:
    return {"results": []}


@contextmanager
def serving(server: list[str]) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-m", *server, "--port", str(PORT)]) as process:
        try:
            for _ in range(600):
                time.sleep(0.1)
                with suppress(OSError), urlopen(f"{URL}/openapi.json"):
                    break
            yield
        finally:
            process.terminate()


def under_load(server: list[str], script: Path) -> list[str]:
    load = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "--latency", "-s", str(script)]
    with serving(server):
        shown = subprocess.check_output([*load, f"{URL}/predict"], text=True)
    errors = re.findall(r"\d+", " ".join(re.findall(r"(?:errors|responses):(.*)", shown)))
    rate, slowest = re.search(r"Requests/sec:\s*(\d+)", shown), re.search(r"99%\s*(\S+)", shown)
    return [f"{int(rate[1]):,}", slowest[1], str(sum(map(int, errors)))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds banking77/")
    corpus = parser.parse_args().folder / "banking77"
    with tempfile.TemporaryDirectory() as scratch:
        model, script = Path(scratch, "model"), Path(scratch, "post.lua")
        dragpush.train(*read_split(corpus, "train")).save(model)
        body = json.dumps({"texts": read_split(corpus, "test").texts[:1]})
        script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{body}]==]\n')
        baseline = [
            "uvicorn",
            "benchmarks.server:empty",
            "--log-level",
            "warning",
            "--no-access-log",
        ]
        rows = [
            ["empty FastAPI route", *under_load(baseline, script)],
            ["dragpush serve", *under_load(["dragpush", "serve", str(model)], script)],
        ]
    print_table([f"{CONNECTIONS} connections, {SECONDS} s", "requests/s", "p99", "errors"], rows)
