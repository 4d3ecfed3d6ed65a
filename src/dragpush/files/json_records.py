"""JSON Lines, and JSON arrays."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from dragpush.files.cells import as_json, plain_cells
from dragpush.files.formats import Format
from dragpush.files.names import is_prose
from dragpush.files.sheet import Sheet
from dragpush.runtime.errors import DragpushError

_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]|"[^"]*"\s*[,\]]))')
_NEXT_VALUE = re.compile(r"[^\s\ufeff,]")
_STRING_OR_BREAK = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\r\n]\s*', re.DOTALL)
# The standard parser, because it takes the NaN and the half emoji that Python programs write.
_decode = json.JSONDecoder(strict=False).raw_decode


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read_json(text: str, source: str) -> Sheet:
    records: list[dict[str, Any]] = []
    as_typed, end, was_array, in_array, bare = [], 0, False, False, False
    while found := _NEXT_VALUE.search(text, end):
        start = found.start()
        if found[0] == ("]" if in_array else "["):
            was_array, in_array, end = True, not in_array, found.end()
            continue
        try:
            record, end = _decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "a value is too large").removesuffix(" at")
            raise _broken(text, start, source, f"this is not valid JSON ({cause})") from None
        if not isinstance(record, dict | str):
            raise _broken(text, start, source, "this is not a JSON object")
        bare |= isinstance(record, str)
        records.append({"text": record} if isinstance(record, str) else record)
        as_typed.append(text[start:end])
    if in_array:
        raise _broken(text, len(text.rstrip()), source, "the file ends before its array does")
    if len(records) == 1 and not was_array and (inner := _wrapped(records[0])):
        records, was_array, bare = inner, True, True
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [[record.get(name) for record in records] for name in names]
    kind: Format = "json" if was_array else "jsonl"
    return Sheet(source, kind, names, columns, records=None if bare else as_typed)


def _wrapped(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of {"data": [{...}, ...]}, or of pandas' {"text": {"0": ...}, ...}."""
    values = list(document.values())
    if values and all(
        isinstance(v, dict) and v.keys() == values[0].keys() and "0" in v for v in values
    ):
        return [{name: column[row] for name, column in document.items()} for row in values[0]]
    lists = [v for v in values if isinstance(v, list) and v and all(isinstance(r, dict) for r in v)]
    has_own_text = any(isinstance(value, str) and is_prose(value) for value in values)
    return lists[0] if len(lists) == 1 and not has_own_text else []


def _broken(text: str, position: int, source: str, cause: str) -> DragpushError:
    line = text.count("\n", 0, position) + 1
    return DragpushError(
        f'{source}, line {line}: {cause}. Each record must look like {{"text": "...", ...}}.'
    )


def json_text(sheet: Sheet, as_array: bool) -> Iterator[str]:
    """The sheet as pieces of text. Records that came as JSON keep their every byte."""
    first = len(sheet.columns) - sheet.added if sheet.records else 0
    names, columns = sheet.names[first:], map(plain_cells, sheet.columns[first:])
    lines = (as_json(dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True))
    if sheet.records:
        lines = (_merged(*pair) for pair in zip(sheet.records, lines, strict=True))
    before, between = ("[\n", ",\n") if as_array else ("", "\n")
    while batch := list(islice(lines, 4096)):
        yield before + between.join(batch)
        before = between
    yield ("\n]\n" if len(sheet) else "[]\n") if as_array else "\n" * bool(len(sheet))


def _merged(record: str, more: str) -> str:
    if "\n" in record or "\r" in record:
        record = _STRING_OR_BREAK.sub(_on_one_line, record)
    opening = record[:-1].rstrip()
    return more if opening == "{" else f"{opening},{more[1:]}"


def _on_one_line(found: re.Match[str]) -> str:
    return found[0].replace("\r", "\\r").replace("\n", "\\n") if found[0][0] == '"' else ""
