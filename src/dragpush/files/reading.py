"""The one way in for data files."""

import sys
from pathlib import Path

import chardet

from dragpush.files.delimited import read_delimited
from dragpush.files.fasttext_lines import looks_like_fasttext, read_fasttext
from dragpush.files.json_lines import read_json_lines
from dragpush.files.sheet import Format, Sheet
from dragpush.runtime.errors import DragpushError, notices

FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
# These give meaning to sequences of plain ASCII, which turn up in logs and code.
_ESCAPE_ENCODINGS = [
    "hz",
    "utf-7",
    "iso2022_jp_2",
    "iso2022_jp_2004",
    "iso2022_jp_ext",
    "iso2022_kr",
]


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """A table with at least one row. The path `-` is standard input."""
    source = "standard input" if str(path) == "-" else str(path)
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    named = FORMATS.get(path.suffix.lower())
    if data and (named == "parquet" or data[:4] == data[-4:] == b"PAR1"):
        from dragpush.files.parquet import read_parquet

        sheet = read_parquet(data, source)
    else:
        text, plain_utf8 = _decode(data, source, encoding)
        del data
        if named == "jsonl" or (not named and text[:1024].lstrip().startswith(("{", "["))):
            sheet = read_json_lines(text, source)
        elif not named and looks_like_fasttext(text):
            sheet = read_fasttext(text, source)
        else:
            sheet = read_delimited(text, source, tabs=named == "tsv", for_excel=not plain_utf8)
    if not len(sheet):
        raise DragpushError(
            f"{source} has a header but no rows." if sheet.headings else f"{source} is empty."
        )
    return sheet


def _decode(data: bytes, source: str, chosen: str | None) -> tuple[str, bool]:
    """The text, and whether it was UTF-8 without a byte-order mark."""
    encoding = (
        chosen
        or (
            chardet.detect(
                data,
                max_bytes=len(data) + 1,
                encoding_era=chardet.EncodingEra.MODERN_WEB,
                exclude_encodings=_ESCAPE_ENCODINGS,
                prefer_superset=True,
                compat_names=False,
            )["encoding"]
        )
    )
    if encoding is None:
        raise DragpushError(
            f"{source} does not look like CSV, TSV, JSON Lines or Parquet. Save it as one of "
            "these or, if it is text, name its encoding: --encoding utf-8."
        )
    try:
        text = data.decode(encoding)
    except LookupError:
        raise DragpushError(f'There is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DragpushError(
            f"{source}, line {line}: this is not {encoding} text. Set it with --encoding."
        ) from None
    if not (chosen or encoding.startswith("utf") or data.isascii()):
        notices.warning("Read %s as %s text. If that is wrong, use --encoding.", source, encoding)
    marked = text.startswith("\ufeff")
    return text.removeprefix("\ufeff"), data.isascii() or (encoding == "utf-8" and not marked)
