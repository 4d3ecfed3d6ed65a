"""Figures of quality, in words."""

from typing import TYPE_CHECKING

from dragpush.cli.terminal import aligned

if TYPE_CHECKING:
    from dragpush.metrics import Coverage
    from dragpush.model import Model


def estimate_lines(model: "Model") -> list[str]:
    estimate = model.estimate
    if estimate is None:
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
