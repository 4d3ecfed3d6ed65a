"""Figures of quality, in words."""

from typing import TYPE_CHECKING, Any

from dragpush.cli.terminal import aligned
from dragpush.errors import listed

if TYPE_CHECKING:
    from dragpush.metrics import Coverage, Evaluation
    from dragpush.model import Model

_HELD_OUT = {
    "random": "{:,} documents",
    "time": "the latest {:,} documents",
    "group": "{:,} documents, in whole groups",
}
_HOLDS_FOR = {
    "random": "That holds for new text like the training text.",
    "time": "That holds for text that comes a little later.",
    "group": "That holds for the text of new groups.",
}


def estimate_lines(model: "Model") -> list[str]:
    """How the model did on held-out documents, or why that is unknown, as lines to print."""
    estimate = model.estimate
    if estimate is None:
        if model.info()["updates"]:
            return ["It has been updated since training, so only evaluate can tell its quality."]
        if not model.info()["options"]["holdout"]:
            return ["Nothing was held out, so quality is unknown and confidence is a guess."]
        if model.info()["guessed"] or model.info()["chosen"]:
            return [
                "Its quality is unknown, and its confidence ranks texts but is no probability.",
                "Both need 20 labelled texts drawn at random, which dragpush label mixes in.",
            ]
        return [
            "There are too few documents to estimate quality, so confidence is a guess too. "
            "That takes 5 different texts per label; near-copies count as one."
        ]
    lines = [
        f"Held-out {estimate.metric}: {estimate.value:.1%} ± {196 * estimate.error:.1f} "
        f"({_HELD_OUT[estimate.split].format(estimate.documents)}; always guessing the commonest "
        f"label gives {estimate.baseline:.1%})."
    ]
    if not estimate.beats_guessing:
        return [*lines, "That is not clearly better than guessing, so do not rely on this model."]
    lines.append(_HOLDS_FOR[estimate.split])
    if use := model.info()["encoder"]:
        first = f"They answer first, and {use['share']:.0%} of documents need the encoder."
        then = first if use["share"] < 1 else "Every document needs the encoder."
        lines.append(f"Words alone give {use['words_estimate']['value']:.1%}. {then}")
        if use["words_estimate"]["value"] > estimate.value and model.info()["chosen"]:
            lines.append("So few texts cannot tell which is better, so the encoder is kept.")
    for level in estimate.coverage:
        if level.confidence == 0.8:
            lines.append(
                f"At confidence 0.8 it sorts {level.sorted:.0%} of documents, "
                f"{level.correct:.0%} of them correctly."
            )
    return lines


def coverage_table(coverage: "list[Coverage]") -> list[str]:
    """A table of how much is sorted, and how well, at each minimum confidence."""
    rows = [(each.confidence, f"{each.sorted:.1%}", f"{each.correct:.1%}") for each in coverage]
    return ["", *aligned([("min confidence", "sorted", "correct"), *rows])] if rows else []


def accepted_table(result: "Evaluation") -> list[str]:
    """What the thresholds do to the answers of each label, and to all."""
    if result.accepted is None:
        return []
    rows = [
        (
            name,
            "" if each.min_confidence is None else f"{each.min_confidence:.4g}",
            f"{each.answers:,}",
            f"{each.sorted:.1%}",
            "" if each.precision is None else f"{each.precision:.1%}",
        )
        for name, each in [*result.accepted_by_label.items(), ("(all)", result.accepted)]
    ]
    return ["", *aligned([("label", "min confidence", "answers", "sorted", "precision"), *rows])]


def change_lines(old: dict[str, Any], new: "Evaluation", multilabel: bool) -> list[str]:
    """What got better and worse since the old model, as lines to print."""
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
