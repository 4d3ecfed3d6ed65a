"""What got better and what got worse between two models."""

from typing import Any

from dragpush.inputs.labels import Encoded, match_labels, usable_rows
from dragpush.inputs.texts import Texts
from dragpush.metrics import evaluate
from dragpush.model import Model
from dragpush.runtime.errors import silenced


def changes(
    old: Model, new: Model, texts: Texts, labels: Encoded, threads: int | None
) -> dict[str, Any]:
    with silenced():
        rows = usable_rows(labels, new.multilabel)
    names, truth, _ = match_labels(labels.take(rows), new.labels)
    answers = [
        Encoded(m.labels, m.answers(texts, threads).labels.take(rows), False) for m in (old, new)
    ]
    names, before, _ = match_labels(answers[0], names)
    after = answers[1].sets
    was_right, is_right = (given.same_as(truth) for given in (before, after))
    then, now = (evaluate(names, truth, given) for given in (before, after))
    f1_then, f1_now = ({name: each.f1 for name, each in e.labels.items()} for e in (then, now))
    moved = {name: (f1_then.get(name, 0.0), f1_now.get(name, 0.0)) for name in f1_then | f1_now}
    return {
        "accuracy": then.accuracy,
        "micro_f1": then.micro_f1,
        "macro_f1": then.macro_f1,
        "fixed_rows": (rows[is_right & ~was_right] + 1).tolist(),
        "broken_rows": (rows[was_right & ~is_right] + 1).tolist(),
        "labels": {
            name: {"f1_before": first, "f1_after": second}
            for name, (first, second) in sorted(moved.items(), key=lambda m: m[1][1] - m[1][0])
            if first != second
        },
    }
