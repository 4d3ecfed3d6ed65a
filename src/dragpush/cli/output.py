"""Sending a table to -o, or to standard output."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dragpush.cli.terminal import emit
from dragpush.errors import counted, notices

if TYPE_CHECKING:
    from dragpush.tables.sheet import Sheet
    from dragpush.tables.writing import Destination


def check_destination(output: Path | None, inputs: Iterable[Path], option: str = "-o") -> None:
    from dragpush.tables.outputs import check_kind
    from dragpush.tables.writing import output_format

    if output and str(output) != "-":
        check_kind(output, "data", inputs, option)
        output_format(output)


def destination_for(output: Path | None) -> "Destination":
    return output if output and str(output) != "-" else emit


def notice_written(rows: int, destination: "Destination") -> None:
    if isinstance(destination, Path):
        notices.warning("Wrote %s to %s.", counted(rows, "row"), destination)


def deliver(sheet: "Sheet", output: Path | None) -> None:
    from dragpush.tables.writing import write_sheet

    write_sheet(sheet, destination_for(output))
    notice_written(len(sheet), destination_for(output))
