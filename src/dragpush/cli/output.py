"""Sending a table to -o, or to standard output."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dragpush.cli.terminal import emit
from dragpush.errors import counted, notices

if TYPE_CHECKING:
    from dragpush.tables.writing import Destination


def check_destination(output: Path | None, inputs: Iterable[Path], option: str = "-o") -> None:
    """Refuse, before the work, a path that a table cannot or must not be written to."""
    from dragpush.tables.outputs import check_kind
    from dragpush.tables.writing import output_format

    if output and str(output) != "-":
        check_kind(output, "data", inputs, option)
        output_format(output)


def destination_for(output: Path | None) -> "Destination":
    """The file that -o names, or standard output for - and for no -o."""
    return output if output and str(output) != "-" else emit


def notice_written(rows: int, destination: "Destination") -> None:
    """Tell the user how many rows were written, if they went to a file."""
    if isinstance(destination, Path):
        notices.warning("Wrote %s to %s.", counted(rows, "row"), destination)
