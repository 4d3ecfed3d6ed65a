"""Parquet. Columns stay in Arrow's memory, so they keep their types."""

from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dragpush.files.cells import as_text
from dragpush.files.sheet import Column, Sheet
from dragpush.runtime.errors import DragpushError


def read_parquet(data: bytes, source: str) -> Sheet:
    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read()  # read_table would import pandas
    except (pa.ArrowException, OSError, ValueError):
        raise DragpushError(f"{source} is damaged, or is not a Parquet file.") from None
    return Sheet(source, "parquet", table.column_names, table.columns)


def write_parquet(sheet: Sheet, stream: BinaryIO) -> None:
    pq.write_table(pa.table(list(map(_as_arrow, sheet.columns)), names=sheet.names), stream)


def _as_arrow(column: Column) -> Column:
    if not isinstance(column, list):
        return column
    types = set(map(type, column)) - {type(None)}
    if len(types) == 1 and not types & {dict, list}:
        try:
            return pa.array(column)
        except (OverflowError, UnicodeEncodeError):
            pass
    elif types == {int, float} and all(abs(cell or 0) < 2**53 for cell in column):
        return pa.array(column, pa.float64())
    # Parquet has no type for a mix, or for JSON's free nesting, and text loses nothing.
    cells = [None if cell is None else as_text(cell).encode(errors="replace") for cell in column]
    return pa.array(cells, pa.string())
