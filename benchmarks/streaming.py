"""`dragpush predict` on files of copies of arxiv, beside `Model.predict` on texts in memory.

It needs Linux, and room in the temporary folder for twice the text.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import pyarrow as pa
import pyarrow.parquet as pq

import dragpush
from benchmarks.corpora import Split, read_split
from benchmarks.report import figure, print_table

# A child's peak starts at its parent's size, so a small process stands between.
PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
# What stays once a model is loaded and has answered. Loading itself needs more for a moment.
RESIDENT_WITH = """import dragpush, re, sys
model = dragpush.load(sys.argv[1])
model.predict(["a text"])
print(re.search(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[1])"""


def write_parquet(split: Split, copies: int, path: Path) -> None:
    table = pa.table({"text": split.texts, "label": split.labels})
    pq.write_table(pa.concat_tables([table] * copies), path)


def write_jsonl(split: Split, copies: int, path: Path) -> None:
    lines = [
        json.dumps({"text": text, "label": label}) + "\n"
        for text, label in zip(*split, strict=True)
    ]
    with path.open("w", encoding="utf-8") as file:
        for _ in range(copies):
            file.writelines(lines)


def write_csv(split: Split, copies: int, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for _ in range(copies):
            writer.writerows(zip(*split, strict=True))


WRITERS: dict[str, Callable[[Split, int, Path], None]] = {
    "parquet": write_parquet,
    "jsonl": write_jsonl,
    "csv": write_csv,
}


def command(*arguments: str | Path) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of resident memory in MB."""
    start = perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", PEAK_OF, sys.executable, "-m", "dragpush", *arguments]
    )
    return perf_counter() - start, int(peak) * 1024 / 1e6


def in_memory(model: dragpush.Model, split: Split) -> float:
    """MB/s, the middle of three runs."""
    times = []
    for _ in range(3):
        start = perf_counter()
        model.predict(split.texts)
        times.append(perf_counter() - start)
    return split.megabytes / sorted(times)[1]


def main(corpus: Path, gigabytes: float, formats: list[str], scratch: Path) -> None:
    split, saved = read_split(corpus, "train"), scratch / "model"
    copies = -int(-1000 * gigabytes // split.megabytes)
    megabytes = copies * split.megabytes
    model = dragpush.train(*split)
    model.save(saved)
    loaded = int(subprocess.check_output([sys.executable, "-c", RESIDENT_WITH, saved])) * 1024 / 1e6
    rows = []
    for name in formats:
        source, output = scratch / f"in.{name}", scratch / f"out.{name}"
        WRITERS[name](split, copies, source)
        os.sync()  # or writing the input would be timed with the command
        baseline = in_memory(model, split)
        seconds, peak = command("predict", saved, source, "--text", "text", "-o", output)
        speed = megabytes / seconds
        shares = f"{speed / baseline:.0%}"
        rows.append(
            [name, figure(speed), figure(baseline), shares, figure(peak), figure(peak - loaded)]
        )
        source.unlink()
        output.unlink()
    headings = ["MB/s", "in memory", "share", "peak MB", "beyond the model"]
    print_table([f"{megabytes:,.0f} MB of text", *headings], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds arxiv/")
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.folder / "arxiv", given.gigabytes, given.formats, Path(folder))
