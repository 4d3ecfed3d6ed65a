"""`evaluate` on a stream of rows from files, and what changed since an older model."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from os.path import commonpath, relpath
from pathlib import Path
from typing import Any

import numpy as np

from dragpush.execution.overlap import overlapped
from dragpush.inputs.labels import Encoded, Label, label_order, match_labels, matching_places
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Integers
from dragpush.metrics import Evaluated, Evaluator, ScoredBatch, evaluate_batches
from dragpush.model import Model, contents_of, predictor_of
from dragpush.options import checked_threads
from dragpush.tables.columns.extraction import NO_EXTRAS, label_cells_of, only_labels, texts_of
from dragpush.tables.columns.label_cells import RunningSplit, uses_of, usual_spellings
from dragpush.tables.datasets import splitting_for, with_labels
from dragpush.tables.sheet import Sheet, cells_of


def evaluate_rows(
    model: Model,
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
    thresholds: Doubles | None,
    threads: int | None,
    observers: Sequence[Callable[[ScoredBatch], None]] = (),
) -> Evaluated:
    """Evaluate the model on these text and label columns of each batch."""
    contents, threads = contents_of(model), checked_threads(threads)
    _, columns, batches = with_labels(batches, text, label, NO_EXTRAS, contents.origin.columns)
    split = RunningSplit(columns.label[0], splitting_for(contents, separator))
    uses: Counter[Label] = Counter()
    in_lists = False

    def read(batch: Sheet, _: int) -> tuple[Texts, Encoded, bool]:
        cells = label_cells_of(batch, columns)
        return texts_of(batch, columns), cells, batch.reading.literal_labels

    def labelled() -> Iterator[tuple[Texts, Encoded]]:
        nonlocal in_lists
        for texts, cells, literal in overlapped(read, batches, threads):
            labels = split(only_labels(cells, contents.labels, literal))
            uses.update(uses_of(labels))
            in_lists |= labels.in_lists
            yield texts, labels

    def spellings() -> dict[Label, Label]:
        return usual_spellings({n: uses[n] for n in sorted(uses, key=label_order)}, in_lists)

    predictor = predictor_of(model)
    return evaluate_batches(predictor, labelled(), thresholds, threads, observers, spellings)


class Places:
    """Tells the file of a row that is numbered among the rows of all files."""

    def __init__(self) -> None:
        self._files: list[tuple[int, str]] = []  # each with the number of rows before it

    def watching(self, batches: Iterable[Sheet]) -> Iterator[Sheet]:
        """The batches, as they are."""
        rows = 0
        for batch in batches:
            if Path(batch.source).is_dir():  # of documents, each of which names its file
                for place, file in enumerate(cells_of(batch, "file")):
                    if not self._files or self._files[-1][1] != file:
                        self._files.append((rows + place, file))
            elif not batch.start:
                self._files.append((rows, batch.source))
            rows += len(batch)
            yield batch

    def locate(self, number: int) -> tuple[str, int]:
        """The file, without the folders that all share, and the row in it. Rows count from 1."""
        before, file = self._files[bisect(self._files, (number, "")) - 1]
        return relpath(file, self._shared_folder), number - before

    @cached_property
    def _shared_folder(self) -> str:
        return commonpath([Path(name).absolute().parent for _, name in self._files])


class Changes:
    """Watches a new model being evaluated, and sets the old one against it."""

    def __init__(self, old: Model, threads: int | None) -> None:
        self._old, self._threads, self._evaluator = old, threads, Evaluator()
        self._names = old.labels  # then the others so far
        self._fixed: list[Integers] = []
        self._broken: list[Integers] = []

    def add(self, batch: ScoredBatch) -> None:
        """Score the old model on a batch that the new model has just answered."""
        before = predictor_of(self._old).answers(batch.texts, self._threads).labels
        self._names, truth = match_labels(Encoded(batch.names, batch.truth, False), self._names)[:2]
        self._evaluator.add(truth, before)
        was_right, is_right = before.same_as(truth), batch.answers.labels.same_as(batch.truth)
        self._fixed.append(batch.numbers[is_right & ~was_right])
        self._broken.append(batch.numbers[was_right & ~is_right])

    def summary(self, new: Evaluated) -> dict[str, Any]:
        """The old model's figures, the rows fixed and broken, and each F1 that moved."""
        names, places = matching_places(self._names, new.names)
        then, now = self._evaluator.evaluation([names[k] for k in places]), new.evaluation
        f1_then, f1_now = ({name: each.f1 for name, each in e.labels.items()} for e in (then, now))
        moved = {name: (f1_then.get(name, 0.0), f1_now.get(name, 0.0)) for name in f1_then | f1_now}
        return {
            "accuracy": then.accuracy,
            "micro_f1": then.micro_f1,
            "macro_f1": then.macro_f1,
            "fixed_rows": np.concatenate(self._fixed).tolist(),
            "broken_rows": np.concatenate(self._broken).tolist(),
            "labels": {
                name: {"f1_before": first, "f1_after": second}
                for name, (first, second) in sorted(moved.items(), key=lambda m: m[1][1] - m[1][0])
                if first != second
            },
        }
