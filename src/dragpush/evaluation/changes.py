"""What got better and what got worse between two models."""

from typing import Any

import numpy as np

from dragpush.inputs.labels import Encoded, match_labels, matching_places
from dragpush.jit.arrays import Integers
from dragpush.metrics import Evaluated, Evaluator, ScoredBatch
from dragpush.model import Model, predictor_of


class Changes:
    """Watches a new model being evaluated, and sets the old one against it."""

    def __init__(self, old: Model, threads: int | None) -> None:
        self._old, self._threads, self._evaluator = old, threads, Evaluator()
        self._names = old.labels  # then the others so far
        self._fixed: list[Integers] = []
        self._broken: list[Integers] = []

    def add(self, batch: ScoredBatch) -> None:
        before = predictor_of(self._old).answers(batch.texts, self._threads).labels
        self._names, truth, _ = match_labels(Encoded(batch.names, batch.truth, False), self._names)
        self._evaluator.add(truth, before)
        was_right, is_right = before.same_as(truth), batch.answers.labels.same_as(batch.truth)
        self._fixed.append(batch.numbers[is_right & ~was_right])
        self._broken.append(batch.numbers[was_right & ~is_right])

    def summary(self, new: Evaluated) -> dict[str, Any]:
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
