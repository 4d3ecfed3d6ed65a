"""JSON Lines, and JSON arrays."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from dragpush.execution.overlap import peeked
from dragpush.tables.decoding import Text
from dragpush.tables.extensions import Format
from dragpush.tables.names import is_prose
from dragpush.tables.sheet import Sheet, plain_cells
from dragpush.tables.source import CELL_SIZE, batched

_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]|"[^"]*"\s*[,\]]))')
_NEXT_VALUE = re.compile(r"[^\s\ufeff,]")
_LINE_END = re.compile(r"[ \t,]*(?:[\r\n]|\Z)")
_NEXT_RECORD = re.compile(r"[\r\n](?![ \t]+[^\s{]|\}|\n)")  # past the rest of an indented one
_STRING_OR_BREAK = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\r\n]\s*', re.DOTALL)
# The standard parser, because it takes the NaN and the half emoji that Python programs write.
_decode = json.JSONDecoder(strict=False).raw_decode
_decode_strictly = msgspec.json.Decoder(dict[str, Any]).decode
_encode_lines = msgspec.json.Encoder(enc_hook=str).encode_lines


def looks_like_json(text: str) -> bool:
    """Whether the text starts as JSON Lines or a JSON array of records would."""
    return bool(_START.match(text))


def read_json(text: Text) -> Iterator[Sheet]:
    """Batches with a row for each JSON record, and a column for each field."""
    scanner = _Scanner(text)
    opening, found = peeked(scanner.records(), 2)
    if len(opening) == 1 and not scanner.is_array and (inner := _wrapped(opening[0][0])):
        yield _sheet(text.source.name, "json", inner, None)
        return
    kind: Format = "json" if scanner.is_array else "jsonl"
    for batch in batched(found, lambda pair: len(pair[1]) + CELL_SIZE * (len(pair[0]) + 8)):
        records, as_typed = [pair[0] for pair in batch], [pair[1] for pair in batch]
        yield _sheet(text.source.name, kind, records, as_typed)


def _sheet(
    source: str, kind: Format, records: list[dict[str, Any]], as_typed: list[str] | None
) -> Sheet:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [[record.get(name) for record in records] for name in names]
    return Sheet(source, kind, names, columns, records=as_typed, uniform=False)


class _Scanner:
    """Finds records one after another or in an array, on one line each or on several."""

    def __init__(self, text: Text) -> None:
        self.is_array = False
        self._text, self._held = text, ""
        self._counted, self._line = 0, 1  # a place in what is held, and the line that it is on

    def records(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Each with its text as typed."""
        end, in_array, is_first = 0, False, True
        while True:
            if not (found := _NEXT_VALUE.search(self._held, end)):
                if not self._read_on(end):
                    break
                end = 0
                if not self.is_array and (plain := _plain_lines(self._held)):
                    yield from plain
                    end, is_first = len(self._held), False
                continue
            start = found.start()
            if found[0] == ("]" if in_array else "[") and (is_first or self.is_array):
                self.is_array, in_array, end = True, not in_array, start + 1
                continue
            is_first = False
            try:
                record, end = _decode(self._held, start)
            except (ValueError, RecursionError) as error:
                if self._may_be_cut(error) and self._read_on(start):
                    end = 0
                else:
                    cause = getattr(error, "msg", "a value is too large").removesuffix(" at")
                    end = self._reject(start, f"this is not valid JSON ({cause})")
                continue
            typed = self._held[start:end]
            if isinstance(record, str) and (in_array or _LINE_END.match(self._held, end)):
                record, typed = {"text": record}, f'{{"text":{typed}}}'
            if not isinstance(record, dict):
                end = self._reject(start, "this is not a JSON object")
            elif not self._text.damaged or self._text.is_intact(typed, self._line_at(start)):
                yield record, typed
        if in_array:
            self._reject(end, "the file ends before its array does")

    def _may_be_cut(self, error: Exception) -> bool:
        return isinstance(error, json.JSONDecodeError) and (
            error.pos >= len(self._held) or error.msg.startswith("Unterminated string")
        )

    def _read_on(self, start: int) -> bool:
        """Drop what is before `start`, and at least double the rest, so that retries stay few."""
        parts, wanted = [self._held[start:]], len(self._held) - start
        for piece in self._text.pieces:
            parts.append(piece)
            if (wanted := wanted - len(piece)) < 0:
                break
        if len(parts) > 1:
            self._line_at(start)
            self._held, self._counted = "".join(parts), 0
        return len(parts) > 1

    def _line_at(self, place: int) -> int:
        self._line += self._held.count("\n", self._counted, place)
        self._counted = place
        return self._line

    def _reject(self, start: int, cause: str) -> int:
        """Where to go on."""
        fault = self._line_at(start), cause, 'Each record must look like {"text": "...", ...}.'
        if self.is_array:  # where no line end marks the next record
            raise self._text.source.error(*fault)
        self._text.source.reject(*fault)
        following = _NEXT_RECORD.search(self._held, start)
        return following.end() if following else len(self._held)


def _plain_lines(text: str) -> list[tuple[dict[str, Any], str]]:
    """Nothing unless each line is a record in strict JSON, which is read three times as fast."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    try:
        return list(zip(map(_decode_strictly, lines), lines, strict=True))
    except (msgspec.DecodeError, ValueError, RecursionError):
        return []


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


def json_lines(sheet: Sheet) -> Iterable[str]:
    """Each row on one line. Records that came as JSON keep their every byte."""
    first = len(sheet.columns) - sheet.added if sheet.records else 0
    names, columns = sheet.names[first:], map(plain_cells, sheet.columns[first:])
    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    lines = _encode_lines(rows).decode().split("\n")[:-1]
    return map(_merged, sheet.records, lines) if sheet.records else lines


def _merged(record: str, more: str) -> str:
    if "\n" in record or "\r" in record:
        record = _STRING_OR_BREAK.sub(_on_one_line, record)
    opening = record[:-1].rstrip()
    return more if opening == "{" else f"{opening},{more[1:]}"


def _on_one_line(found: re.Match[str]) -> str:
    return found[0].replace("\r", "\\r").replace("\n", "\\n") if found[0][0] == '"' else ""
