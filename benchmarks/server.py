"""`dragpush serve` under load on this machine, beside an empty FastAPI route. It needs wrk."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.request import urlopen

from fastapi import Body, FastAPI

import dragpush
from benchmarks.corpora import read_split
from benchmarks.report import print_table

CONNECTIONS, SECONDS, PORT = 64, 30, 8731

empty = FastAPI()


@empty.post("/predict")
async def nothing() -> dict[str, list[str]]:
    return {"results": []}


def peer() -> FastAPI:
    """The pickled pipeline that PEER_MODEL names, served in the usual way."""
    from benchmarks.script import contributions, load  # which would burden the empty route too

    app, model = FastAPI(), load(os.environ["PEER_MODEL"])
    names = model[0].get_feature_names_out()

    @app.post("/predict")
    async def predict(texts: Annotated[list[str], Body(embed=True)]) -> dict[str, list[str]]:
        return {"results": model.predict(texts).tolist()}

    @app.post("/explain")
    async def explain(texts: Annotated[list[str], Body(embed=True)]) -> dict[str, list[Any]]:
        return {"results": [contributions(model, names, text) for text in texts]}

    return app


def uvicorn_for(app: str) -> list[str]:
    return ["uvicorn", f"benchmarks.server:{app}", "--log-level", "warning", "--no-access-log"]


@contextmanager
def serving(server: list[str], port: int = PORT) -> Iterator[str]:
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([sys.executable, "-m", *server, "--port", str(port)]) as process:
        try:
            for _ in range(600):
                time.sleep(0.1)
                with suppress(OSError), urlopen(f"{url}/openapi.json"):
                    break
            yield url
        finally:
            process.terminate()


def under_load(server: list[str], script: Path) -> list[str]:
    load = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "--latency", "-s", str(script)]
    with serving(server) as url:
        shown = subprocess.check_output([*load, f"{url}/predict"], text=True)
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
        rows = [
            ["empty FastAPI route", *under_load(uvicorn_for("empty"), script)],
            ["dragpush serve", *under_load(["dragpush", "serve", str(model)], script)],
        ]
    print_table([f"{CONNECTIONS} connections, {SECONDS} s", "requests/s", "p99", "errors"], rows)
