"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from dragpush.files.cells import as_text, plain_cells
from dragpush.files.layout import Record, lay_out, shape_of
from dragpush.files.lines import lines_of
from dragpush.files.names import TEXT_NAMES, is_prose, loosely
from dragpush.files.sheet import Sheet
from dragpush.options import Reading
from dragpush.runtime.errors import DragpushError, counted, notices

_SAMPLE_ROWS = 200
_NO_SEPARATOR = "\x1f"  # a file of one column, where commas are part of the text
_FORMULA = re.compile(r"(?![-+][\d.]*$)[-+=@\t\r].", re.DOTALL)


def looks_delimited(text: str) -> bool:
    """For a file whose name does not say: a table, as against a document a line."""
    first_line = text[:100].partition("\n")[0]
    return loosely(first_line) in TEXT_NAMES or _separator(text, "\t,;|") != _NO_SEPARATOR


def read_delimited(text: str, source: str, reading: Reading, tabs: bool) -> Sheet:
    text = text.replace("\n\ufeff", "\n")  # where files were joined end to end
    separator = reading.separator or _separator(text, "\t,;|" if tabs else ",;\t|")
    records = _parse(lines_of(text), separator, source)
    headings, columns, named = lay_out(records, source, reading.header)
    if separator == _NO_SEPARATOR:
        separator = "\t" if tabs else ","
    return Sheet(source, "tsv" if separator == "\t" else "csv", headings, columns, separator, named)


def _separator(text: str, candidates: str) -> str:
    """The one that cuts the most rows into the same number of cells."""
    csv.field_size_limit(2**31 - 1)
    lines = lines_of(text[: 2**20])

    def evenness(separator: str) -> float:
        rows = list(islice(filter(None, csv.reader(lines, delimiter=separator)), _SAMPLE_ROWS))
        cut = [cells for cells in rows if len(cells) > 1]
        if not cut or (
            not TEXT_NAMES & set(map(loosely, cut[0]))
            and (len(cut) <= 0.6 * len(rows) or _are_sentences(cut))
        ):
            return 0
        width, rows_so_wide = Counter(map(len, cut)).most_common(1)[0]
        # The first row is most likely the header, which no text can throw off.
        return 1 + rows_so_wide / len(rows) + (len(rows[0]) > 1) - (len(rows[0]) != width) / 4

    if lines and loosely(lines[0]) in TEXT_NAMES:
        return _NO_SEPARATOR
    best = max(candidates, key=evenness)
    return best if evenness(best) else _NO_SEPARATOR


def _are_sentences(rows: list[list[str]]) -> bool:
    """Their commas have a space after them, and neither end repeats as a label would."""
    spaced = sum(cells[1].startswith(" ") for cells in rows)
    ends = min(len({shape_of(cells[end]) for cells in rows}) for end in (0, -1))
    first = rows[0]
    return (
        first[1].startswith(" ")
        and is_prose(" ".join(first))
        and min(spaced, ends) > 0.7 * len(rows)
    )


def _parse(lines: list[str], separator: str, source: str) -> list[Record]:
    """By the rules of CSV, except on lines where a quotation mark is evidently just text."""
    csv.field_size_limit(2**31 - 1)

    def unquoted(line: int) -> Record:
        return line, lines[line - 1].rstrip("\r\n").split(separator)

    records: list[Record] = []
    spanning, stray, line = [], [], 1
    while line <= len(lines):
        start = line
        reader = csv.reader(
            map(lines.__getitem__, range(start - 1, len(lines))), delimiter=separator, strict=True
        )
        try:
            for cells in reader:
                records.append((line, cells))
                if start + reader.line_num > line + 1:
                    spanning.append((len(records) - 1, start + reader.line_num))
                line = start + reader.line_num
        except csv.Error:
            records.append(unquoted(line))
            stray.append(records[-1])
            line += 1

    strays = {line for line, _ in stray}
    sound = [cells for line, cells in records[:2000] if cells and line not in strays]
    width = Counter(map(len, sound)).most_common(1)[0][0] if sound else 0
    for line, cells in stray:
        if width and len(cells) != width:
            raise DragpushError(
                f"{source}, line {line}: a cell opens with a quotation mark that does not close at "
                'the cell\'s end. Put the whole cell in quotes, and double each quote inside ("").'
            )
    # An unclosed quote can also run on to one at the end of a later text, and swallow whole rows.
    shapes = [
        {shape_of(c[place]) for c in sound if len(c) == width}
        for place in range(width if spanning else 0)
    ]
    for place, end in reversed(spanning):
        rows = [unquoted(line)[1] for line in range(records[place][0], end)]
        # It is valid CSV, so two or three lines that merely look like rows do not overrule it.
        evident = (
            separator == "\t"
            or len(rows) > 3
            or (len(rows[0]) == width and shape_of(rows[0][-1]) in shapes[-1])
        )
        if evident and all(_is_row(cells, shapes) for cells in rows):
            strays.add(records[place][0])
            records[place : place + 1] = map(unquoted, range(records[place][0], end))
    if strays:
        places = counted(len(strays), "line")
        notices.warning(
            "Took a quotation mark for text in %s of %s, first in line %d.",
            places,
            source,
            min(strays),
        )
    return records


def _is_row(cells: list[str], shapes: list[set[str]]) -> bool:
    """As wide as the table, with a label, an id or the like in its usual column."""
    return len(cells) == len(shapes) > 1 and any(
        cell.strip() and shape_of(cell) in usual for cell, usual in zip(cells, shapes, strict=True)
    )


def delimited_text(sheet: Sheet, separator: str) -> Iterator[str]:
    """The sheet as pieces of CSV text."""
    columns = []
    for place, (heading, column) in enumerate(zip(sheet.headings, sheet.flat_columns, strict=True)):
        cells = [heading, *map(as_text, plain_cells(column))]
        # The user's own cells go back unchanged, but dragpush adds none that a spreadsheet runs.
        if place >= len(sheet.columns) - sheet.added:
            cells = [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]
        columns.append([_quoted(cell, separator) for cell in cells])
    lines = map(separator.join, zip(*columns, strict=True))
    while batch := list(islice(lines, 4096)):
        yield "\n".join(batch) + "\n"


def _quoted(cell: str, separator: str) -> str:
    """csv.writer is several times slower, and before Python 3.13 can leave a lone CR unquoted."""
    if separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell
