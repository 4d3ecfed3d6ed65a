"""The one way in for data files."""

import codecs
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dragpush.files.decoding import decode, encoding_of
from dragpush.files.delimited import looks_delimited, read_delimited
from dragpush.files.folders import data_files, read_folder
from dragpush.files.formats import FORMATS, decompressed, extension_of
from dragpush.files.json_records import looks_like_json, read_json
from dragpush.files.lines import looks_like_fasttext, read_fasttext, read_plain
from dragpush.files.sheet import Sheet
from dragpush.options import Reading
from dragpush.runtime.errors import DragpushError, notices

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheets(paths: Sequence[Path], reading: Reading | None = None) -> list[Sheet]:
    """A table with at least one row for each file. The path `-` is standard input."""
    if not paths:
        raise DragpushError("Name a file with the text, such as tickets.csv.")
    reading, sheets = reading or Reading(), []
    for path in paths:
        if not path.is_dir():
            sheets.append(_read_file(path, reading))
        elif files := data_files(path):
            sheets.extend(_read_file(file, reading) for file in files)
        else:
            sheets.append(read_folder(path, reading))
    for sheet in sheets:
        if not len(sheet):
            state = "has a header but no rows" if sheet.headings and sheet.named else "is empty"
            if not any(map(len, sheets)):
                raise DragpushError(f"{sheet.source} {state}.")
            notices.warning("%s %s.", sheet.source, state)
    return [sheet for sheet in sheets if len(sheet)]


def _read_file(path: Path, reading: Reading) -> Sheet:
    source = "standard input" if str(path) == "-" else str(path)
    data = decompressed(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes(), source)
    named = FORMATS.get(extension_of(path))
    if data and (named == "parquet" or data[:4] == data[-4:] == b"PAR1"):
        from dragpush.files.parquet import read_parquet

        return read_parquet(data, source)
    if data and (named in ("xlsx", "ods") or data.startswith(_WORKBOOK_MAGIC)):
        from dragpush.files.workbooks import read_workbook

        return read_workbook(data, source, reading)

    encoding = reading.encoding or encoding_of(data)
    if encoding is None:
        raise DragpushError(
            f"{source} does not look like text, a workbook or Parquet. If it is text, name its "
            "encoding, as in --encoding utf-8."
        )
    text = decode(data, encoding, source)
    is_plain = data.isascii() or codecs.lookup(encoding).name == "utf-8"
    if not (is_plain or reading.encoding or encoding.startswith("utf")):
        notices.warning("Read %s as %s text. If that is wrong, use --encoding.", source, encoding)
    for_excel = not is_plain or data.startswith(codecs.BOM_UTF8)
    del data

    if named in ("json", "jsonl") or (not named and looks_like_json(text)):
        return read_json(text, source)
    if not named and not reading.separator:
        if looks_like_fasttext(text):
            return read_fasttext(text, source)
        if not (reading.header or looks_delimited(text)):
            return read_plain(text, source)
    return replace(read_delimited(text, source, reading, named == "tsv"), for_excel=for_excel)
