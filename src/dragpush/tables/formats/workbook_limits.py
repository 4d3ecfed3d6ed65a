"""How much memory a workbook would take, told before it is loaded.

The library that reads one holds every cell of the rectangle around a sheet's values, each with a
copy of its text.
"""

import re
import zipfile
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import IO

from dragpush.errors import DragpushError
from dragpush.tables.formats.open_cells import filled_cells

# Or, for each, ten times the cells that are filled and 200 times the file's size.
_MOST_CELLS, _MOST_BYTES = 10_000_000, 2**27
_SPARSEST, _MOST_PACKING = 10, 200

_VALUE = rb'"[^>/]*>\s*<(?!/|v ?/>|v></)'  # after its place; a cell may be just a style
_COLUMN, _ROW = (
    re.compile(rb' r="([A-Z]{1,3})\d+' + _VALUE),
    re.compile(rb' r="[A-Z]+(\d{1,9})' + _VALUE),
)
_SHARED = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})')


def check_size(stream: IO[bytes], name: str) -> None:
    """Refuse an .xlsx or .ods file that would take memory out of all proportion to its size."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as package:
        parts = package.infolist()
        room = max(_MOST_BYTES, _MOST_PACKING * sum(part.compress_size for part in parts))
        if sum(part.file_size for part in parts) > room:
            raise _too_much_text(name)
        shared = [part for part in parts if part.filename.endswith("sharedStrings.xml")]
        strings = re.split(rb"<(?:\w+:)?si>", package.read(shared[0]))[1:] if shared else []
        lengths = list(map(len, strings))
        for part in parts:
            if part.filename == "content.xml":
                sheets = list(_open_sheets(package.read(part)))
            elif re.search(r"worksheets/[^/]*\.xml$", part.filename):
                sheets = [_excel_sheet(package.open(part), lengths)]
            else:
                continue
            for rows, columns, filled, text in sheets:
                if text > room:
                    raise _too_much_text(name)
                if rows * columns > max(_MOST_CELLS, _SPARSEST * filled):
                    raise DragpushError(
                        f"{name} has values as far as row {rows:,} and column {columns:,}, over "
                        f"the limit of {_MOST_CELLS:,} cells. Delete the stray ones (Ctrl-End "
                        "finds the last), or save it as CSV."
                    )


def _too_much_text(name: str) -> DragpushError:
    return DragpushError(
        f"{name} unpacks to over {_MOST_BYTES // 2**20} MiB and {_MOST_PACKING} times its size, "
        "which is the limit. Save it as CSV."
    )


def _excel_sheet(stream: IO[bytes], lengths: list[int]) -> tuple[int, int, int, int]:
    """The last row and column, the number of values, and the bytes of their shared text."""
    rows = columns = filled = text = 0
    rest = b""
    while chunk := stream.read(2**22):
        whole, end, rest = (rest + chunk).rpartition(b"c>")
        if cells := _COLUMN.findall(whole + end):
            letters = max(set(cells), key=lambda name: (len(name), name))
            number = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
            place, last = len(whole), None
            while not last and (place := whole.rfind(b' r="', 0, place)) >= 0:
                last = _ROW.match(whole, place)
            rows, columns = max(rows, int(last[1]) if last else 0), max(columns, number)
        used = map(int, _SHARED.findall(whole))
        filled, text = filled + len(cells), text + sum(lengths[n] for n in used if n < len(lengths))
    return rows, columns, filled, text


def _open_sheets(content: bytes) -> Iterator[tuple[int, int, int, int]]:
    """The same four figures for each sheet of an .ods file."""
    for _, cells in groupby(filled_cells(content), attrgetter("sheet")):
        rows = columns = filled = text = 0
        for cell in cells:
            rows, columns, filled = cell.row, max(columns, cell.column), filled + 1
            if cell.copies > 1:
                start, end = cell.tag.span()
                end = end if cell.tag[0].endswith(b"/>") else content.find(b"-cell>", end)
                text += cell.copies * (end - start)
        yield rows, columns, filled, text
