"""Quality against training time, as an SVG file."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

_COLOURS = {
    "dragpush": "#c2410c",
    "scikit-learn": "#1d4ed8",
    "fastText": "#15803d",
    "Vowpal Wabbit": "#6b7280",
}


def draw(results: dict[str, dict[str, dict[str, float]]], path: Path) -> None:
    """A panel for each corpus, and a point for each contender."""
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "font.size": 9, "font.family": "sans-serif"}
    )
    figure = Figure(figsize=(4.6 * len(results), 3.4), layout="constrained")
    marks = {}
    for axes, (corpus, contenders) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for tool, colour in _COLOURS.items():
            for name in (name for name in contenders if name.startswith(tool)):
                point = contenders[name]["train"], contenders[name]["quality"]
                variant = name.removeprefix(tool).strip()
                marks[tool] = axes.plot(*point, "o", color=colour)[0]
                axes.annotate(variant, point, (0, 6), textcoords="offset points", ha="center")
        axes.set(title=corpus, xscale="log", xlabel="seconds to train", ylabel="accuracy, %")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.15, 0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
