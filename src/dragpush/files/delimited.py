"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dragpush.files.cells import as_text, plain_cells
from dragpush.files.sheet import Sheet
from dragpush.runtime.errors import DragpushError, counted, notices

_SAMPLE_ROWS = 200
_NO_SEPARATOR = "\x1f"  # a file of one column, where commas are part of the text
_FORMULA = re.compile(r"(?![-+][\d.]*$)[-+=@\t\r].", re.DOTALL)

Record = tuple[int, list[str]]  # the line that it starts on, and its cells


def read_delimited(text: str, source: str, tabs: bool, for_excel: bool) -> Sheet:
    csv.field_size_limit(2**31 - 1)
    separator = _separator(text, "\t,;|" if tabs else ",;\t|")
    records = _parse(text, separator, source)
    headings, rows = _lay_out(records, source)
    columns = [list(column) for column in zip(*rows, strict=True)] or [[] for _ in headings]
    if separator == _NO_SEPARATOR:
        separator = "\t" if tabs else ","
    return Sheet(
        source, "tsv" if separator == "\t" else "csv", headings, columns, separator, for_excel
    )


def _reader(text: str, separator: str, **dialect: Any) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect)


def _separator(text: str, candidates: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def evenness(separator: str) -> float:
        rows = islice(filter(None, _reader(text[: 2**20], separator)), _SAMPLE_ROWS)
        widths = [len(cells) for cells in rows]
        commonest = Counter(width for width in widths if width > 1).most_common(1)
        if not commonest:
            return 0
        width, rows_so_wide = commonest[0]
        # The first row is most likely the header, which no text can throw off.
        return rows_so_wide / len(widths) + (widths[0] > 1) - (widths[0] != width) / 4

    best = max(candidates, key=evenness)
    return best if evenness(best) > 0.4 else _NO_SEPARATOR


def _parse(text: str, separator: str, source: str) -> list[Record]:
    records: list[Record] = []
    reader, line = _reader(text, separator, strict=True), 1
    try:
        for cells in reader:
            records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        broken = True
    else:
        broken = False
    if separator == "\t" and (broken or reader.line_num > len(records)):
        # Many TSV files know no quoting. If every line is a whole row, this is one of them.
        lines = list(enumerate(_reader(text, separator, quoting=csv.QUOTE_NONE), 1))
        if len({len(cells) for _, cells in lines if cells}) == 1:
            return lines
    if broken:
        raise DragpushError(
            f"{source}, line {line}: a cell opens with a quotation mark that does not close at the "
            'cell\'s end. Put the whole cell in quotes, and double each quote inside it ("").'
        )
    return records


def _lay_out(records: list[Record], source: str) -> tuple[list[str], list[list[str]]]:
    """The headings, and the rows at their width."""
    filled = [place for place, (_, cells) in enumerate(records) if any(map(str.strip, cells))]
    if not filled:
        return [], []
    sample = [_used_width(records[place][1]) for place in filled[:_SAMPLE_ROWS]]
    usual = max(Counter(sample).items(), key=lambda pair: (pair[1], pair[0]))[0]
    titles = next(place for place, width in enumerate(sample) if 2 * width > usual)
    if titles:
        notices.warning("Skipped %s above the header of %s.", counted(titles, "line"), source)
    header, body = records[filled[titles]][1], records[filled[titles] + 1 :]
    while body and not body[-1][1]:
        body.pop()

    width, rows = len(header), []
    for line, cells in body:
        if len(cells) != width:
            if _used_width(cells) > width:
                raise DragpushError(
                    f"{source}, line {line}: there are {len(cells)} cells, but the header has "
                    f"{width}. Put a text that holds the separator in quotes."
                )
            if width > 1 and len(cells) <= 1 and not _used_width(cells):
                continue  # a blank line; in a file of one column, that is an empty text
            cells = (cells + [""] * width)[:width]
        rows.append(cells)
    if _is_data(header, rows):
        notices.warning('%s has no header, so its columns are "column 1" and so on.', source)
        return [f"column {place + 1}" for place in range(width)], [header, *rows]
    if width > 1 and (repeats := rows.count(header)):
        notices.warning("Skipped %s of the header in %s.", counted(repeats, "repeat"), source)
        rows = [cells for cells in rows if cells != header]
    return header, rows


def _used_width(cells: list[str]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_data(first: list[str], rows: list[list[str]]) -> bool:
    """A header names things in a word or two. A first row with a sentence in it, and with a cell
    that recurs below it as labels do, is a document."""
    has_prose = any(
        len(cell.split()) > 2 or (len(cell) > 12 and not cell.isascii()) for cell in first
    )
    recurring = (
        sum(cells[place] == cell and cells != first for cells in rows)
        for place, cell in enumerate(first)
        if cell.strip()
    )
    return len(first) > 1 and any(
        count >= (1 if has_prose else 1 + len(rows) // 20) for count in recurring
    )


def delimited_text(sheet: Sheet, separator: str) -> Iterator[str]:
    """The sheet as pieces of CSV text."""
    columns = []
    for place, (heading, column) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        if place < len(sheet.columns) - sheet.added:
            cells = [heading, *map(as_text, plain_cells(column))]
        else:
            cells = [_added_cell(cell, sheet.label_separator or "|") for cell in [heading, *column]]
        columns.append([_quoted(cell, separator) for cell in cells])
    lines = map(separator.join, zip(*columns, strict=True))
    while batch := list(islice(lines, 4096)):
        yield "\n".join(batch) + "\n"


def _added_cell(value: Any, label_separator: str) -> str:
    """The user's own cells go back unchanged, but dragpush adds none that a spreadsheet runs."""
    if isinstance(value, list) and not any(label_separator in str(label) for label in value):
        value = label_separator.join(map(str, value))
    cell = as_text(value)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _quoted(cell: str, separator: str) -> str:
    """csv.writer is several times slower, and before Python 3.13 can leave a lone CR unquoted."""
    if separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell
