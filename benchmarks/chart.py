"""Quality against training time, as an SVG file."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

_COLOURS = {
    "dragpush": "#c2410c",
    "scikit-learn": "#1d4ed8",
    "fastText": "#15803d",
    "Vowpal": "#6b7280",
}


def draw(results: dict[str, dict[str, dict[str, float]]], path: Path) -> None:
    """A panel for each corpus, and a point for each contender."""
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "font.size": 9, "font.family": "sans-serif"}
    )
    figure = Figure(figsize=(4.6 * len(results), 3.4), layout="constrained")
    for axes, (corpus, contenders) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for name, figures in contenders.items():
            point, colour = (figures["train"], figures["quality"]), _COLOURS[name.split()[0]]
            axes.plot(*point, "o", color=colour)
            height = -13 if name.endswith("pairs") else 6  # it lies close to its sibling
            axes.annotate(
                name, point, (0, height), textcoords="offset points", ha="center", color=colour
            )
        axes.set(title=corpus, xscale="log", xlabel="seconds to train", ylabel="accuracy, %")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.26, 0.14)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
