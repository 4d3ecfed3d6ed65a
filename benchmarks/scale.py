"""Small models, training from disk, and a cluster of two workers."""

import argparse
import os
import signal
import tempfile
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import dragpush
from benchmarks.corpora import Split, read_split
from benchmarks.generated import with_growing_vocabulary
from benchmarks.measure import seconds
from benchmarks.report import figure, print_table
from benchmarks.streaming import command
from dragpush.execution.progress import listening


def percent(model: dragpush.Model, test: Split) -> str:
    return f"{100 * model.evaluate(*test).accuracy:.1f}"


def sorted_by_label(split: Split) -> Split:
    return split.take(np.argsort(split.labels, kind="stable"))


def write(splits: Any, path: Path) -> float:
    """Returns the megabytes of text."""
    total, schema = 0.0, pa.schema({"text": pa.string(), "label": pa.string()})
    with pq.ParquetWriter(path, schema) as writer:
        for split in splits:
            writer.write_table(pa.table(list(split), schema=schema), row_group_size=20_000)
            total += split.megabytes
    return total


def small(folder: Path, scratch: Path) -> None:
    training, test = (read_split(folder / "20ng", part) for part in ("train", "test"))
    rows, path = [], scratch / "model"
    for size in (None, "1MB", "200kB"):
        model = dragpush.train(*training, max_size=size)
        model.save(path)
        loading = figure(1000 * seconds(lambda: dragpush.load(path)))
        rows.append(
            [size or "default", percent(model, test), figure(path.stat().st_size / 1e6), loading]
        )
    print_table(["20ng, max_size", "accuracy %", "MB", "load ms"], rows)


def disk(folder: Path, scratch: Path) -> None:
    training, test = (read_split(folder / "arxiv", part) for part in ("train", "test"))
    runs = [
        ("arxiv", [training], None),
        ("arxiv", [training], "1GB"),
        ("arxiv, sorted by label", [sorted_by_label(training)], "1GB"),
        ("growing vocabulary", with_growing_vocabulary(training, 1), "2GB"),
        ("growing vocabulary", with_growing_vocabulary(training, 10), "2GB"),
    ]
    rows, data, saved = [], scratch / "data.parquet", scratch / "model"
    for name, splits, memory in runs:
        megabytes = write(splits, data)
        os.sync()
        took, peak = command("train", data, "-o", saved, *(["--memory", memory] if memory else []))
        model = dragpush.load(saved)
        figures = map(figure, (megabytes, took, peak, model.info()["terms"]))
        rows.append([name, memory or "default", *figures, percent(model, test)])
    print_table(
        ["dragpush train", "memory", "text MB", "s", "peak MB", "terms", "accuracy %"], rows
    )


def cluster(folder: Path, scratch: Path) -> None:
    from distributed import Client

    from dragpush import dask

    training, test = (read_split(folder / "arxiv", part) for part in ("train", "test"))
    texts, labels = sorted_by_label(training)
    (scratch / "parts").mkdir()
    for start in range(0, len(texts), 15_000):
        part = slice(start, start + 15_000)
        write([Split(texts[part], labels[part])], scratch / f"parts/{start:07}.parquet")
    with Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, silence_logs=50
    ) as client:
        rows, models = [], {}
        for method in ("centroid", "exact"):
            alone, start = dragpush.train(texts, labels, method=method), perf_counter()
            shared = models[method] = dask.train(scratch / "parts", method=method, threads=1)
            took = figure(perf_counter() - start)
            same = np.mean(np.equal(alone.predict(test.texts), shared.predict(test.texts)))
            rows.append([method, percent(alone, test), percent(shared, test), f"{same:.2%}", took])
        print_table(["arxiv, sorted", "one machine %", "two workers %", "same labels", "s"], rows)

        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(stage: str, share: float) -> None:
            if stage == "Learning" and share > 0.3 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with listening(kill_one):
            survivor = dask.train(scratch / "parts", threads=1)
        same = np.array_equal(survivor.scores(test.texts), models["exact"].scores(test.texts))
        print(f"With a worker killed midway, the scores are {'the same' if same else 'different'}.")


if __name__ == "__main__":
    parts = {job.__name__: job for job in (small, disk, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds 20ng/ and arxiv/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for name in given.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](given.folder, Path(scratch))
