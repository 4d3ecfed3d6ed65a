"""Results as Markdown."""

from collections.abc import Sequence


def figure(value: float) -> str:
    """Three digits, which is all that a noisy machine can back."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (headings, ["---", *["--:"] * (len(headings) - 1)], *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
