"""JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from dragpush.files.cells import as_json, plain_cells
from dragpush.files.sheet import Sheet
from dragpush.runtime.errors import DragpushError

_NEXT_RECORD = re.compile(r"[^\s\ufeff]")


def read_json_lines(text: str, source: str) -> Sheet:
    # The standard parser, because it takes the NaN and the half emoji that Python programs write.
    decode = json.JSONDecoder(strict=False).raw_decode
    records: list[dict[str, Any]] = []
    as_typed, end = [], 0
    while found := _NEXT_RECORD.search(text, end):
        start = found.start()
        try:
            record, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "a value is too large").removesuffix(" at")
            raise _broken(text, start, source, f"this is not valid JSON ({cause})") from None
        if not isinstance(record, dict):
            raise _broken(text, start, source, "this is not a JSON object")
        records.append(record)
        as_typed.append(text[start:end])
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [[record.get(name) for record in records] for name in names]
    return Sheet(source, "jsonl", names, columns, records=as_typed)


def _broken(text: str, position: int, source: str, cause: str) -> DragpushError:
    line = text.count("\n", 0, position) + 1
    return DragpushError(
        f'{source}, line {line}: {cause}. Each line must be one record: {{"text": "...", ...}}.'
    )


def json_lines_text(sheet: Sheet) -> Iterator[str]:
    """The sheet as pieces of JSON Lines text. Records that came as JSON keep their every byte."""
    first = len(sheet.columns) - sheet.added if sheet.records else 0
    names, columns = sheet.names[first:], map(plain_cells, sheet.columns[first:])
    lines = (as_json(dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True))
    if sheet.records:
        lines = (_merged(*pair) for pair in zip(sheet.records, lines, strict=True))
    while batch := list(islice(lines, 4096)):
        yield "\n".join(batch) + "\n"


def _merged(record: str, more: str) -> str:
    if "\n" in record or "\r" in record:
        record = json.dumps(json.loads(record, strict=False), ensure_ascii=False)
    opening = record[:-1].rstrip()
    return more if opening == "{" else f"{opening},{more[1:]}"
