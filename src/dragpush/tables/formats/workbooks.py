"""Excel and OpenDocument workbooks."""

import datetime
import io
import math
import zlib
from contextlib import suppress
from typing import Any, BinaryIO
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from dragpush.errors import DragpushError, listed, notices
from dragpush.tables.cells import as_text, flat, plain_cells
from dragpush.tables.extensions import Format
from dragpush.tables.formats.open_cells import merged_ranges
from dragpush.tables.formats.workbook_limits import check_size
from dragpush.tables.layout import Body, Record, lay_out
from dragpush.tables.sheet import Sheet
from dragpush.tables.source import Source

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 2**20, 2**14, 32_767
_EXACT = 10**15  # spreadsheets keep 15 digits
_FIRST_MONTH = 1900, 3  # before it, Excel has no dates, or other programs read them a day out
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read_workbook(source: Source) -> Sheet:
    """All the rows of the sheet that --sheet names, or else of the evident one."""
    try:
        is_open_document = b"opendocument" in source.head[:100]  # whose merges it cannot tell
        check_size(stream := source.seekable(), source.name)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            name = _sheet_name(book, source.name, source.reading.sheet)
            page = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
            grid: list[list[Any]] = page.to_python(preserve_errors=True)
            with suppress(MergedCellsNotSupported, MergedCellsNotLoaded):
                place = book.sheet_names.index(name)
                merged = (
                    merged_ranges(stream, place) if is_open_document else page.merged_cell_ranges
                )
                _fill_merged(grid, merged, page.start or (0, 0))
    except (CalamineError, BadZipFile, zlib.error, RuntimeError):
        raise DragpushError(
            f"{source.name} is damaged, has a password, or is not a workbook. "
            "Save it again as .xlsx."
        ) from None
    rows = ([_plain(cell) for cell in cells] for cells in grid)
    # A gap between rows is layout, as a blank line is in a CSV.
    records = [Record(line, row) for line, row in enumerate(rows, 1) if row.count(None) < len(row)]
    if not (layout := lay_out(records, source)):
        return Sheet(source.name, "xlsx", 0, [], [])
    body = Body(layout, source)
    data = [cells for _, cells in body.fitted(records)]
    body.finish()
    columns = [[cells[place] for cells in data] for place in range(len(layout.headings))]
    named = layout.header is not None
    return Sheet(source.name, "xlsx", len(data), layout.headings, columns, ",", named, True)


def _fill_merged(grid: list[list[Any]], ranges: list[Any], start: tuple[int, int]) -> None:
    """A cell that is merged over several rows holds for each of them."""
    for (top, left), (bottom, _) in ranges:
        rows, column = grid[max(top - start[0], 0) : max(bottom + 1 - start[0], 0)], left - start[1]
        if rows and top >= start[0] and 0 <= column < len(rows[0]):
            for row in rows[1:]:
                row[column] = rows[0][column]


def _sheet_name(book: CalamineWorkbook, source: str, chosen: str | None) -> str:
    names = book.sheet_names
    if chosen is not None:
        for name in names:
            if name.strip().casefold() == chosen.strip().casefold():
                return name
        raise DragpushError(f'{source} has no sheet "{chosen}". Its sheets are: {listed(names)}.')
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    if len(visible) > 1:  # pass over empty sheets, and over notes beside a table
        pages = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in visible}
        filled = [name for name, page in pages.items() if page.height > 1]
        visible = [name for name in filled if pages[name].width > 1] or filled or visible[:1]
        if len(visible) == 1 < len(filled):
            notices.warning(
                'Reading the sheet "%s" of %s; --sheet names another.', visible[0], source
            )
    if len(visible) > 1:
        raise DragpushError(f"{source} has the sheets {listed(visible)}. Choose one with --sheet.")
    return (visible or names)[0]


def _plain(cell: Any) -> Any:
    """A workbook holds every number as a float, and shows a whole one without its point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e21:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else None if cell == "" else cell


class WorkbookEncoder:
    """Writes batches as one workbook, whose rows stay in memory until the last."""

    def __init__(self, stream: BinaryIO, kind: Format) -> None:
        self._stream, self._format = stream, kind
        self._grid: list[list[Any]] = []

    def write(self, sheet: Sheet) -> None:
        self._grid = self._grid or [[*sheet.headings, *sheet.additions]]
        self._grid += _rows(sheet, first=len(self._grid))

    def finish(self) -> None:
        buffer = io.BytesIO()  # a zip file is written by seeking, which a compressed stream cannot
        if self._format == "xlsx":
            _write_xlsx(self._grid, buffer)
        else:
            # No other format needs its imports.
            from dragpush.tables.formats.open_document import write_ods

            write_ods(self._grid, buffer)
        self._stream.write(buffer.getvalue())


def _write_xlsx(grid: list[list[Any]], stream: BinaryIO) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        page = book.add_worksheet()
        dates = {
            kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()
        }
        for row, cells in enumerate(grid):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    page.write_string(row, column, cell)  # never a formula or a link
                elif isinstance(cell, datetime.date) and (cell.year, cell.month) < _FIRST_MONTH:
                    page.write_string(row, column, as_text(cell))
                elif cell is not None:
                    page.write(row, column, cell, dates.get(type(cell)))
        page.freeze_panes(1, 0)


def _rows(sheet: Sheet, first: int) -> list[list[Any]]:
    names = [*sheet.names, *sheet.additions]
    if first + len(sheet) > _MOST_ROWS or len(names) > _MOST_COLUMNS:
        raise DragpushError(
            f"A workbook holds {_MOST_ROWS - 1:,} rows and {_MOST_COLUMNS:,} columns at most. "
            "Write .csv or .parquet."
        )
    added = ([flat(c, sheet.label_separator) for c in cells] for cells in sheet.additions.values())
    columns = [list(map(_fitting, plain_cells(cells))) for cells in (*sheet.columns, *added)]
    for name, cells in zip(names, columns, strict=True):
        for row, cell in enumerate(cells, first):
            # Excel counts UTF-16 units, of which an emoji has two.
            if (
                isinstance(cell, str)
                and (size := len(cell.encode("utf-16-le")) // 2) > _LONGEST_CELL
            ):
                raise DragpushError(
                    f'In data row {row}, "{name}" has {size:,} characters, and a workbook '
                    f"would cut it at {_LONGEST_CELL:,}. Write .csv or .parquet."
                )
    return list(map(list, zip(*columns, strict=True)))


def _fitting(cell: Any) -> Any:
    """The cell itself if a workbook can hold it exactly, or else its text."""
    if cell is None or (type(cell) in _DATE_FORMATS and not getattr(cell, "tzinfo", None)):
        return cell
    is_exact = isinstance(cell, int) and abs(cell) < _EXACT
    if is_exact or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    return as_text(cell).encode(errors="backslashreplace").decode() or None
