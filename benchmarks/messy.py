"""Whether the estimate, the confidence and corrections hold on data as people really have it."""

import argparse
import csv
import logging
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

import dragpush
from benchmarks.corpora import Split, as_set, read_split
from benchmarks.quality import with_wrong_labels
from benchmarks.report import print_table

Load = Callable[[str], tuple[Split, Split]]

STOCK = ["See attached", "Thanks", "Any update?", "Please call me", "Sent from my phone"]
COPIES: dict[str, Callable[[str, np.random.Generator], list[str]]] = {
    "none": lambda text, _: [text],
    'a "Re: " copy': lambda text, _: [text, f"Re: {text}"],
    "four reference numbers": lambda text, r: [
        f"{text} Ref {n}" for n in r.integers(10**6, size=4)
    ],
    "a signed copy": lambda text, _: [text, f"{text} Sent from my iPhone"],
}


def drawn(split: Split, count: int, seed: int) -> Split:
    return split.take(np.random.default_rng(seed).permutation(len(split.texts))[:count])


def copied(split: Split, kind: str) -> tuple[Split, np.ndarray]:
    """The copies, and the row that each comes from."""
    random = np.random.default_rng(0)
    pairs = [(copy, row) for row, t in enumerate(split.texts) for copy in COPIES[kind](t, random)]
    texts, rows = map(list, zip(*pairs, strict=True))
    return Split(texts, split.take(rows).labels), np.array(rows)


def with_stock(split: Split, seed: int) -> Split:
    """A tenth of the rows are stock texts, with labels drawn at random."""
    count = len(split.texts) // 9
    labels = np.random.default_rng(seed).choice(split.labels, count).tolist()
    return Split(split.texts + (STOCK * count)[:count], split.labels + labels)


def copies_rows(training: Split, test: Split) -> Iterator[list[str]]:
    sample = drawn(training, 1500, 0)
    planted = np.random.default_rng(0).permutation(1500)[:75]
    labels = np.array(sample.labels, object)
    labels[planted] = np.roll(labels[planted], 1)
    for kind in COPIES:
        model = dragpush.train(*copied(sample, kind)[0])
        spoiled, rows = copied(Split(sample.texts, labels.tolist()), kind)
        doubted = list(dict.fromkeys(rows[[doubt.row for doubt in dragpush.audit(*spoiled)]]))
        found = np.isin(planted, doubted).sum(), np.isin(planted, doubted[:150]).sum()
        scores = model.estimate.value, model.evaluate(*test).accuracy
        yield [kind, *(f"{100 * score:.1f}" for score in scores), "{} ({})".format(*found)]


def stock_row(training: Split, test: Split) -> list[str]:
    data, fresh = with_stock(drawn(training, 6300, 0), 0), with_stock(test, 1)
    models = [dragpush.train(*data, seed=seed) for seed in range(10)]
    values, errors = np.transpose([(m.estimate.value, m.estimate.error) for m in models])
    truths = np.array([model.evaluate(*fresh).accuracy for model in models])
    return [
        "five stock texts in a tenth of 7,000 rows",
        f"{100 * values.min():.1f} to {100 * values.max():.1f}",
        f"{100 * truths.mean():.1f}",
        f"{(np.abs(values - truths) <= 1.96 * errors).sum()} of 10",
    ]


def time_row(training: Split, test: Split) -> list[str]:
    latest = drawn(test, len(test.texts) // 6, 0)
    time = [0] * len(training.texts) + [1] * len(latest.texts)
    both = training.texts + latest.texts, training.labels + latest.labels
    estimate = dragpush.train(*both, time=time).estimate
    truth = dragpush.train(*training).evaluate(*test).accuracy
    covers = "yes" if abs(estimate.value - truth) <= 1.96 * estimate.error else "no"
    return ["20ng, by time", f"{100 * estimate.value:.1f}", f"{100 * truth:.1f}", covers]


def tickets(name: str) -> Split:
    lines = (files("dragpush") / "example" / name).read_text("utf-8").splitlines()
    rows = list(csv.DictReader(lines))
    return Split([f"{r['subject']}\n{r['message']}" for r in rows], [r["queue"] for r in rows])


def right_at(model: dragpush.Model, test: Split) -> str:
    """At confidence 0.8 and 0.9, the share right and, in brackets, the share sorted."""
    levels = {level.confidence: level for level in model.evaluate(*test).coverage}
    return ", ".join(
        f"{100 * level.correct:.0f} ({100 * level.sorted:.0f})" if level else "none"
        for level in map(levels.get, (0.8, 0.9))
    )


def confidence_rows(load: Load) -> Iterator[list[str]]:
    fifth = set(sorted(set(load("clinc150")[0].labels))[::5])
    cooking = load("cooking")[1].texts
    corpora = {name: load(name) for name in ("banking77", "r8", "20ng")}
    corpora["a fifth of clinc150's labels"] = tuple(
        split.take([row for row, label in enumerate(split.labels) if label in fifth])
        for split in load("clinc150")
    )
    corpora["the example tickets"] = tickets("tickets.csv"), tickets("test.csv")
    for name, (training, test) in corpora.items():
        model = dragpush.train(*training)
        given = model.predict(cooking, min_confidence=0.8)
        cut = Split([" ".join(text.split()[:3]) for text in test.texts], test.labels)
        noisy = dragpush.train(*with_wrong_labels(training, 0))
        yield [
            name,
            f"{100 * np.mean([label is not None for label in given]):.1f}",
            f"{model.predict_proba('hello').max():.2f}",
            right_at(model, test),
            right_at(model, cut),
            right_at(noisy, with_wrong_labels(test, 1)),
        ]


def precision_row(name: str, training: Split, test: Split) -> list[str]:
    model = dragpush.train(*training)
    accepted = model.evaluate(*test, precision=0.95).accepted
    table = model.predict_proba(test.texts)
    right = np.array(model.labels)[table.argmax(axis=1)] == test.labels
    running = np.cumsum(right[np.argsort(-table.max(axis=1))]) / np.arange(1, len(right) + 1)
    best = (np.flatnonzero(running >= 0.95)[-1] + 1) / len(right)
    return [name, *(f"{100 * each:.1f}" for each in (accepted.precision, accepted.sorted, best))]


def held(model: dragpush.Model, corrections: Split) -> float:
    given = model.update(*corrections).predict(corrections.texts)
    return np.mean([as_set(a) == as_set(b) for a, b in zip(given, corrections.labels, strict=True)])


def consistent(split: Split) -> Split:
    """One row for each set of words, since two labels for one text cannot both hold."""
    words = (
        frozenset("".join(c if c.isalnum() else " " for c in t.lower()).split())
        for t in split.texts
    )
    return split.take(sorted({key: row for row, key in enumerate(words) if key}.values()))


def corrections_rows(load: Load, sizes: list[int]) -> Iterator[list[str]]:
    sms = load("sms-spam")[0]
    ham = consistent(sms.take([row for row, label in enumerate(sms.labels) if label == "ham"]))
    cases = {
        "sms-spam, ham to a new label": (
            dragpush.train(*sms),
            Split(ham.texts, ["new"] * len(ham.texts)),
        )
    }
    for name, known in (("goemotions", 15_000), ("arxiv", 20_000), ("banking77", 2000)):
        data = drawn(consistent(load(name)[0]), 70_000, 0)
        model, rest = (
            dragpush.train(*data.take(range(known))),
            data.take(range(known, len(data.texts))),
        )
        pairs = zip(model.predict(rest.texts), rest.labels, strict=True)
        wrong = [row for row, (given, true) in enumerate(pairs) if as_set(given) != as_set(true)]
        cases[f"{name}, true corrections"] = model, rest.take(wrong)
    for name, (model, rows) in cases.items():
        possible = [size for size in sizes if size <= len(rows.texts)]
        shares = [f"{100 * held(model, rows.take(range(size))):.1f}" for size in possible]
        yield [name, *shares, *[""] * (len(sizes) - len(possible))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet")
    folder = parser.parse_args().folder
    logging.getLogger("dragpush").setLevel(logging.ERROR)

    def load(name: str) -> tuple[Split, Split]:
        return read_split(folder / name, "train"), read_split(folder / name, "test")

    print_table(
        ["1,500 texts of banking77, with", "estimate", "fresh text", "audit: of 75 planted errors"],
        list(copies_rows(*load("banking77"))),
    )
    print_table(
        ["%", "estimate", "fresh text", "the interval covers it"],
        [stock_row(*load("banking77")), time_row(*load("20ng"))],
    )
    headings = [
        "cooking questions sorted",
        '"hello"',
        "ordinary texts",
        "three words",
        "a fifth wrong",
    ]
    print_table(["%", *headings], list(confidence_rows(load)))
    print_table(
        ["precision=0.95, %", "right", "sorted", "sorted at the best threshold in hindsight"],
        [precision_row(name, *load(name)) for name in ("arxiv", "banking77")],
    )
    sizes = [1, 10, 100, 500, 520, 1000, 3000, 10_000]
    print_table(
        ["corrections that hold, %", *map("{:,}".format, sizes)],
        list(corrections_rows(load, sizes)),
    )
