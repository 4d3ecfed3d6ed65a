"""Parquet. Columns stay in Arrow's memory, so they keep their types."""

from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dragpush.files.cells import as_text
from dragpush.files.sheet import Column, Sheet
from dragpush.runtime.errors import DragpushError


def read_parquet(data: bytes, source: str) -> Sheet:
    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read()  # read_table would import pandas
        table.validate(full=True)
    except (pa.ArrowException, OSError, ValueError):
        raise DragpushError(f"{source} is damaged, or is not a Parquet file.") from None
    return Sheet(source, "parquet", table.column_names, table.columns)


def write_parquet(sheet: Sheet, stream: BinaryIO) -> None:
    pq.write_table(pa.table(list(map(_as_arrow, sheet.columns)), names=sheet.names), stream)


def _as_arrow(column: Column) -> Column:
    if not isinstance(column, list):
        return column
    # Arrow would fill in absent fields and round large whole numbers among fractions.
    kinds = set(map(type, column)) - {type(None)}
    rounds = float in kinds and any(type(cell) is int and abs(cell) > 2**53 for cell in column)
    if dict not in kinds and not rounds:
        with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError, TypeError):
            return pa.array(column)
    # Parquet has no type for a mix, or for JSON's free nesting, and text loses nothing.
    cells = [None if cell is None else as_text(cell).encode(errors="replace") for cell in column]
    return pa.array(cells, pa.string())
