"""Guessing a CSV file's separator and quotation mark from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from dragpush.options import Reading
from dragpush.tables.decoding import lines_of
from dragpush.tables.layout import shape_of
from dragpush.tables.names import LABEL_NAMES, TEXT_NAMES, is_prose, loosely
from dragpush.tables.source import LONGEST_LINE

_SAMPLE_ROWS = 200
_JOINED_WORDS = re.compile(r"^\w+(_|(?<=[a-z])[A-Z])\w+$")  # ticket_id, ticketId
NO_SEPARATOR = "\x1f"  # a file of one column, where commas are part of the text


def looks_delimited(text: str, expected: Sequence[str]) -> bool:
    """Whether the start of a file looks like a table, as against a document a line. It may have
    the `expected` columns."""
    first_line, _, rest = text.partition("\n")
    if loosely(first_line[:100]) in TEXT_NAMES:
        return True
    separator = _separator(text, "\t,;|")
    if separator == NO_SEPARATOR or rest or "\r" in first_line.rstrip():
        return separator != NO_SEPARATOR
    # A line alone is a header only if it looks like the names of columns. "ok,thanks" is a text.
    cells = first_line.split(separator)
    if {loosely(cell).strip('"') for cell in cells} & {*TEXT_NAMES, *map(loosely, expected)}:
        return True
    if any(cell.startswith(" ") or is_prose(cell) for cell in cells):
        return False
    names = [cell.strip('"\r') for cell in cells]
    return all(name[:1].isupper() for name in names) or any(
        loosely(name) in {"id", *LABEL_NAMES} or _JOINED_WORDS.search(name) for name in names
    )


def guess_dialect(text: str, reading: Reading, tabs: bool) -> tuple[str, str, str]:
    """The separator, the quotation mark and any escape. With `tabs`, a tab is the first guess."""
    separator = reading.separator or _separator(_unmarked(text), "\t,;|" if tabs else ",;\t|")
    quote = reading.quote or _quote(text, separator)
    return separator, quote, "\\" * (quote == "'" and "\\'" in text)  # as Weka and MySQL write


def _unmarked(lines: str) -> str:
    """Without the byte-order marks that remain where files were joined end to end."""
    return lines.replace("\n\ufeff", "\n").removeprefix("\ufeff")


def _separator(text: str, candidates: str) -> str:
    """The one that cuts the most rows into the same number of cells."""
    csv.field_size_limit(LONGEST_LINE)
    lines = lines_of(text)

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
        return NO_SEPARATOR
    best = max(candidates, key=evenness)
    return best if evenness(best) else NO_SEPARATOR


def _quote(text: str, separator: str) -> str:
    """Single quotes only if they make the rows more even, or stand around a cell of every row."""
    lines = lines_of(text)[:_SAMPLE_ROWS]
    opens = re.compile(f"(^|{re.escape(separator)})'")
    if separator == NO_SEPARATOR or not (quoting := sum(bool(opens.search(x)) for x in lines)):
        return '"'

    def uneven(quote: str) -> float:
        escape = "\\" if quote == "'" and "\\'" in text else None
        reader = csv.reader(
            lines, delimiter=separator, quotechar=quote, escapechar=escape, strict=True
        )
        widths = Counter[int]()
        try:
            for cells in filter(None, reader):
                widths[len(cells)] += 1
        except csv.Error:
            if reader.line_num < _SAMPLE_ROWS:  # or the sample ends inside a cell
                return math.inf
        return widths.total() - max(widths.values(), default=0)

    single, double = uneven("'"), uneven('"')
    is_everywhere = single <= double and quoting >= max(len(lines) - 1, 2)
    return "'" if single < math.inf and (single < double or is_everywhere) else '"'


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
