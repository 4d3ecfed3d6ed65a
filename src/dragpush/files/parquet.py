"""Parquet. Columns stay in Arrow's memory, so they keep their types."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dragpush.files.batching import CELL_SIZE, batched
from dragpush.files.cells import as_text
from dragpush.files.sheet import Column, Sheet
from dragpush.files.source import Source
from dragpush.runtime.errors import DragpushError

_MOST_ROWS_AT_ONCE = 1024


def read_parquet(source: Source) -> Iterator[Sheet]:
    stream = source.seekable()
    try:
        # With a buffer, a row group need not fit in memory.
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        about = file.metadata
        size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        rows = min(1 + 2**20 * about.num_rows // max(size, 1), _MOST_ROWS_AT_ONCE)
        parts = file.iter_batches(rows, use_threads=False)
        for batch in batched(parts, lambda part: part.nbytes + 4 * CELL_SIZE * len(part)):
            table = pa.Table.from_batches(batch, file.schema_arrow)
            table.validate(full=True)
            source.position = max(source.position, stream.tell())
            yield Sheet(source.name, "parquet", table.column_names, table.columns)
    except (pa.ArrowException, OSError, ValueError):
        raise DragpushError(f"{source.name} is damaged, or is not a Parquet file.") from None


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
