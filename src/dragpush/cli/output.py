"""Sending a table to -o, or to standard output."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dragpush.cli.terminal import emit
from dragpush.runtime.errors import counted, notices

if TYPE_CHECKING:
    from dragpush.files.sheet import Sheet


def check_destination(output: Path | None, inputs: Iterable[Path]) -> None:
    from dragpush.files.atomic import check_output
    from dragpush.files.writing import output_format

    if output and str(output) != "-":
        check_output(output, inputs)
        output_format(output)


def deliver(sheet: "Sheet", output: Path | None) -> None:
    from dragpush.files.writing import sheet_text, write_sheet

    if output and str(output) != "-":
        write_sheet(sheet, output)
        notices.warning("Wrote %s to %s.", counted(len(sheet), "row"), output)
    else:
        emit(sheet_text(sheet, sheet.format))
