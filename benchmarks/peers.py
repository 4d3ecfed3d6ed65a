"""dragpush beside its peers: interleaved rounds, medians, and ratios."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.chart import draw
from benchmarks.contenders import CONTENDERS, CORES
from benchmarks.report import figure, print_table

HEADINGS = {
    "quality": "accuracy or micro-F1 %",
    "train": "train s",
    "one_thread": "predict MB/s, 1 thread",
    "all_cores": f"predict MB/s, {CORES} cores",
    "latency": "one text µs",
    "memory": "peak MB",
    "size": "model MB",
}
HIGHER_IS_BETTER = {"one_thread", "all_cores"}

Figures = dict[str, float]


def run(corpus: Path, names: list[str], rounds: int) -> dict[str, Figures]:
    runs: dict[str, list[Figures]] = {name: [] for name in names}
    for turn in range(rounds):
        for name in names:
            print(f"{corpus.name}, round {turn + 1}: {name}", file=sys.stderr)
            command = [sys.executable, "-m", "benchmarks.measure", name, str(corpus)]
            output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            runs[name].append(json.loads(output))
    return {
        name: {key: median(each[key] for each in runs[name]) for key in HEADINGS} for name in names
    }


def speedup(key: str, ours: float, theirs: float) -> float:
    return ours / theirs if key in HIGHER_IS_BETTER else theirs / ours


def report(corpus: str, results: dict[str, Figures]) -> None:
    rows = [[name, *map(figure, figures.values())] for name, figures in results.items()]
    print_table([corpus, *HEADINGS.values()], rows)

    (ours, our), *_ = results.items()
    timed = ["train", "one_thread", "all_cores", "latency"]
    ratios = [
        [name, *(f"{speedup(key, our[key], their[key]):.1f}x" for key in timed)]
        for name, their in results.items()
        if not name.startswith("dragpush")
    ]
    print_table([f"{ours} against", "train", "1 thread", f"{CORES} cores", "one text"], ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    parser.add_argument("--corpora", nargs="+", default=["20ng", "banking77"], metavar="NAME")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of contenders' names")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the first two corpora in")
    arguments = parser.parse_args()
    names = [name for name in CONTENDERS if any(part in name for part in arguments.only)]
    for corpus in arguments.corpora:
        if not (arguments.folder / corpus / "train.parquet").exists():
            parser.error(f"{arguments.folder / corpus} has no train.parquet")
    results = {}
    for corpus in arguments.corpora:
        results[corpus] = run(arguments.folder / corpus, names, arguments.rounds)
        report(corpus, results[corpus])
    if arguments.chart:
        draw(dict(list(results.items())[:2]), arguments.chart)


if __name__ == "__main__":
    main()
