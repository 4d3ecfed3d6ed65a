"""A cell on its way from one format to another."""

import json
from base64 import b64encode
from typing import Any

import msgspec

from dragpush.files.sheet import Column

_encode_lines = msgspec.json.Encoder(enc_hook=str).encode_lines


def plain_cells(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    import pyarrow as pa

    if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type):
        column = column.cast(pa.large_string())  # Python's own types would lose nanoseconds
    return list(column.to_pylist())


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bytes):
        return b64encode(cell).decode()  # as in JSON
    if isinstance(cell, dict | list | bool):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    return str(cell)


def as_json_lines(values: list[Any]) -> list[str]:
    return _encode_lines(values).decode().split("\n")[:-1]
