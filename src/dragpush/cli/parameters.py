"""Parameters that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.errors import DragpushError
from dragpush.options import Options, Reading

ModelFile = Annotated[Path, Parameter(help="A file that dragpush train wrote.")]
DataFile = Annotated[
    Path, Parameter(help="A table, JSON, lines of text, or a folder; - is standard input.")
]
TextColumns = Annotated[
    tuple[str, ...],
    Parameter(
        help="The column with the text. Repeat it to join several.",
        metavar="COLUMN",
        show_default=False,
    ),
]
LabelColumns = Annotated[
    tuple[str, ...],
    Parameter(
        help="The column with the label. Repeat it for one 0/1 column per label.",
        metavar="COLUMN",
        show_default=False,
    ),
]
LabelSeparator = Annotated[
    str | None, Parameter(help="What stands between several labels in one cell.", metavar="TEXT")
]
TimeColumn = Annotated[
    str | None,
    Parameter(help="The column with dates. The latest rows are held out.", metavar="COLUMN"),
]
GroupColumn = Annotated[
    str | None,
    Parameter(help="A column such as customer, whose groups are held out whole.", metavar="COLUMN"),
]
MinConfidences = Annotated[
    tuple[str, ...],
    Parameter(
        help="The probability that a label needs: P, or LABEL=P for one label. It can be repeated.",
        metavar="P",
        show_default=False,
    ),
]
Precision = Annotated[
    float | None,
    Parameter(
        help="Ask for the confidence at which held-out answers were this often right.", metavar="P"
    ),
]
Learning = Annotated[Options | None, Parameter(name="*", group="Learning")]
FileOptions = Annotated[Reading | None, Parameter(name="*", group="Reading files")]
Threads = Annotated[int | None, Parameter(help="How many cores to use; all of them if not given.")]
AsJson = Annotated[
    bool, Parameter(name="--json", help="Print JSON.", negative=(), show_default=False)
]


def min_confidences(given: tuple[str, ...]) -> dict[str | None, float] | None:
    """By label, and under None the one for all others."""
    found: dict[str | None, float] = {}
    for pair in given:
        label, _, least = pair.rpartition("=")
        try:
            found[label or None] = float(least)
        except ValueError:
            raise DragpushError(
                f'--min-confidence takes a number or LABEL=NUMBER, such as 0.8, not "{pair}".'
            ) from None
    return found or None
