"""The one way out for data files."""

from collections.abc import Iterator
from pathlib import Path

from dragpush.files.atomic import replacing
from dragpush.files.delimited import delimited_text
from dragpush.files.formats import FORMATS, Format, compressing, extension_of
from dragpush.files.json_records import json_text
from dragpush.files.sheet import Sheet
from dragpush.runtime.errors import DragpushError


def output_format(path: Path) -> Format | None:
    """By the extension. None, for a name that has none, means the format of the input."""
    extension = extension_of(path)
    if extension and extension not in FORMATS:
        raise DragpushError(
            f"dragpush cannot write {extension} files. End the name in .csv, .tsv, .jsonl, .json, "
            ".parquet, .xlsx or .ods."
        )
    return FORMATS.get(extension)


def write_sheet(sheet: Sheet, path: Path) -> None:
    kind = output_format(path) or sheet.format
    with replacing(path) as file, compressing(file, path) as stream:
        if kind == "parquet":
            from dragpush.files.parquet import write_parquet

            write_parquet(sheet, stream)
        elif kind in ("xlsx", "ods"):
            from dragpush.files.workbooks import write_ods, write_xlsx

            (write_xlsx if kind == "xlsx" else write_ods)(sheet, stream)
        else:
            if sheet.for_excel and kind in ("csv", "tsv"):
                stream.write("\ufeff".encode())
            for piece in sheet_text(sheet, kind):
                stream.write(piece.encode(errors="backslashreplace"))


def sheet_text(sheet: Sheet, kind: Format) -> Iterator[str]:
    """The sheet as pieces of text. A format that is not text comes as CSV."""
    if kind in ("json", "jsonl"):
        return json_text(sheet, as_array=kind == "json")
    if kind == "tsv":
        return delimited_text(sheet, "\t")
    return delimited_text(sheet, sheet.separator if sheet.format == "csv" else ",")
