"""What the library that reads .ods does not tell: where cells repeat, and which are merged."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple

_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*)?/?>")
_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(\d{1,12})"')

Corner = tuple[int, int]  # a row and a column, from 0


class Cell(NamedTuple):
    """A cell with a value, which may stand for a rectangle of copies."""

    sheet: int  # from 0
    row: int  # of the last copy, from 1
    column: int  # likewise
    copies: int
    tag: re.Match[bytes]


def filled_cells(content: bytes) -> Iterator[Cell]:
    """Those of a file's content.xml, in order."""
    sheet, row, column, height = -1, 0, 0, 0
    for tag in _TAG.finditer(content):
        kind, attributes = tag[1], tag[2] or b""
        repeats = int(count[1]) if (count := _REPEATS.search(attributes)) else 1
        if kind == b"table":
            sheet, row = sheet + 1, 0
        elif kind == b"table-row":
            row, column, height = row + repeats, 0, repeats
        else:
            column += repeats
            if b"value-type" in attributes:
                yield Cell(sheet, row, column, repeats * height, tag)


def merged_ranges(stream: IO[bytes], sheet: int) -> list[tuple[Corner, Corner]]:
    """The top and the bottom of each cell of that sheet that is merged over several rows."""
    with zipfile.ZipFile(stream) as package:
        content = package.read("content.xml")
    return [
        ((cell.row - 1, cell.column - 1), (cell.row - 2 + int(rows[1]), cell.column - 1))
        for cell in (filled_cells(content) if b"number-rows-spanned" in content else ())
        if cell.sheet == sheet and (rows := _ROWS_SPANNED.search(cell.tag[0]))
    ]
