"""Parameters that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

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
Learning = Annotated[Options | None, Parameter(name="*", group="Learning")]
FileOptions = Annotated[Reading | None, Parameter(name="*", group="Reading files")]
Threads = Annotated[int | None, Parameter(help="How many cores to use; all of them if not given.")]
AsJson = Annotated[
    bool, Parameter(name="--json", help="Print JSON.", negative=(), show_default=False)
]
