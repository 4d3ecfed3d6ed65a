"""The one way out for data files."""

from collections.abc import Iterator
from pathlib import Path

from dragpush.files.atomic import replacing
from dragpush.files.delimited import delimited_text
from dragpush.files.json_lines import json_lines_text
from dragpush.files.reading import FORMATS
from dragpush.files.sheet import Format, Sheet
from dragpush.runtime.errors import DragpushError


def output_format(path: Path) -> Format | None:
    """By the extension. None, for a name that has none, means the format of the input."""
    if path.suffix and path.suffix.lower() not in FORMATS:
        raise DragpushError(
            f"dragpush cannot write {path.suffix} files. End the name in .csv, .tsv, .jsonl "
            "or .parquet."
        )
    return FORMATS.get(path.suffix.lower())


def write_sheet(sheet: Sheet, path: Path) -> None:
    kind = output_format(path) or sheet.format
    with replacing(path) as stream:
        if kind == "parquet":
            from dragpush.files.parquet import write_parquet

            write_parquet(sheet, stream)
            return
        if sheet.for_excel and kind != "jsonl":
            stream.write("\ufeff".encode())
        for piece in sheet_text(sheet, kind):
            stream.write(piece.encode(errors="backslashreplace"))


def sheet_text(sheet: Sheet, kind: Format) -> Iterator[str]:
    """The sheet as pieces of text. Parquet, which is not text, comes as CSV."""
    if kind == "jsonl":
        return json_lines_text(sheet)
    if kind == "tsv":
        return delimited_text(sheet, "\t")
    return delimited_text(sheet, sheet.separator if sheet.format == "csv" else ",")
