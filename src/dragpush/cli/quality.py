"""Figures of quality, in words."""

from typing import TYPE_CHECKING, Any

from dragpush.cli.terminal import aligned
from dragpush.runtime.errors import listed

if TYPE_CHECKING:
    from dragpush.metrics import Coverage, Evaluation
    from dragpush.model import Model


def estimate_lines(model: "Model") -> list[str]:
    estimate = model.estimate
    if estimate is None:
        if model.contents.origin.updates:
            return ["It has been updated since training, so only evaluate can tell its quality."]
        if not model.contents.origin.options["holdout"]:
            return ["Nothing was held out, so quality is unknown and confidence is a guess."]
        return [
            "There are too few documents to estimate quality, so confidence is a guess too. "
            "That takes 5 different texts per label."
        ]
    lines = [
        f"Held-out {estimate.metric}: {estimate.value:.1%} ± {196 * estimate.error:.1f} "
        f"({estimate.documents:,} documents; always guessing the commonest label gives "
        f"{estimate.baseline:.1%}).",
        "That holds for text like the training text.",
    ]
    for level in estimate.coverage:
        if level.confidence == 0.8:
            lines.append(
                f"At confidence 0.8 it sorts {level.sorted:.0%} of documents, "
                f"{level.correct:.0%} of them correctly."
            )
    return lines


def coverage_table(coverage: "list[Coverage]") -> list[str]:
    rows = [(each.confidence, f"{each.sorted:.1%}", f"{each.correct:.1%}") for each in coverage]
    return ["", *aligned([("min confidence", "sorted", "correct"), *rows])] if rows else []


def change_lines(old: dict[str, Any], new: "Evaluation", multilabel: bool) -> list[str]:
    metric, value, _ = new.headline(multilabel)
    before = old["micro_f1" if multilabel else "accuracy"]
    lines = ["", f"Against the old model, {metric} went from {before:.1%} to {value:.1%}."]
    for change, rows in (("Now right", old["fixed_rows"]), ("Now wrong", old["broken_rows"])):
        lines.append(f"{change}: {len(rows):,}" + f" (rows {listed(rows, 8)})" * bool(rows))
    labels = [
        (name, f"{then:.1%}", f"{now:.1%}", f"{100 * (now - then):+.1f}")
        for name, (then, now) in ((name, f1.values()) for name, f1 in old["labels"].items())
    ]
    return lines + (
        ["", *aligned([("label", "F1 before", "now", "change"), *labels])] if labels else []
    )
