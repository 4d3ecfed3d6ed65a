"""Finds the header and the rows in a grid of cells, as people lay one out."""

import re
from collections import Counter
from typing import Any, NamedTuple

from dragpush.files.names import LABEL_NAMES, TEXT_NAMES, is_prose, loosely
from dragpush.runtime.errors import DragpushError, counted, notices

_SAMPLE_ROWS = 200
_DIGITS = re.compile(r"\d+")

Record = tuple[int, list[Any]]  # the line that it starts on, and its cells


class Layout(NamedTuple):
    headings: list[str]
    columns: list[list[Any]]
    named: bool  # whether the file had a header


def lay_out(records: list[Record], source: str, has_header: bool | None) -> Layout:
    filled = [place for place, (_, cells) in enumerate(records[:10_000]) if _used_width(cells)]
    if not filled:
        return Layout([], [], named=False)
    sample = [_used_width(records[place][1]) for place in filled[:_SAMPLE_ROWS]]
    usual = max(Counter(sample).items(), key=lambda pair: (pair[1], pair[0]))[0]
    titles = next(place for place, width in enumerate(sample) if 2 * width > usual)
    opening = [records[place][1] for place in filled[:10]]
    if not TEXT_NAMES & set(map(loosely, opening[min(titles, len(opening) - 1)])):
        # A title can be as wide as the table.
        titles = next((n for n, cells in enumerate(opening) if _is_typical_header(cells)), titles)
    if has_header is False:
        titles = 0
    elif titles:
        notices.warning("Skipped %s above the header of %s.", counted(titles, "line"), source)
    first, body = records[filled[titles]][1], records[filled[titles] + 1 :]
    while body and not body[-1][1]:
        body.pop()

    rows = _at_width(body, len(first), source)
    named = not _is_data(first, rows) if has_header is None else has_header
    if not named:
        if has_header is None:
            notices.warning("%s seems to have no header. If it has one, use --header.", source)
        headings, rows = [f"column {place + 1}" for place in range(len(first))], [first, *rows]
    else:
        headings = ["" if cell is None else str(cell) for cell in first]
        if len(first) > 1 and (repeats := rows.count(first)):
            notices.warning("Skipped %s of the header in %s.", counted(repeats, "repeat"), source)
            rows = [cells for cells in rows if cells != first]
    columns = [list(column) for column in zip(*rows, strict=True)] or [[] for _ in headings]
    return Layout(headings, columns, named)


def shape_of(cell: Any) -> str:
    """The same for the ids or dates of one column."""
    return _DIGITS.sub("0", text) if len(text := str(cell)) < 40 else text


def _at_width(body: list[Record], width: int, source: str) -> list[list[Any]]:
    rows = []
    for line, cells in body:
        if len(cells) != width:
            if _used_width(cells) > width:
                raise DragpushError(
                    f"{source}, line {line}: there are {len(cells)} cells, but the first row has "
                    f"{width}. Put a text that holds the separator in quotes, or name the right "
                    "separator with --separator."
                )
            if width > 1 and len(cells) <= 1 and not _used_width(cells):
                continue  # a blank line; in a file of one column, that is an empty text
            cells = (cells + [""] * width)[:width]
        rows.append(cells)
    return rows


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _used_width(cells: list[Any]) -> int:
    return next(
        (len(cells) - back for back, c in enumerate(reversed(cells)) if not _is_blank(c)), 0
    )


def _is_typical_header(cells: list[Any]) -> bool:
    names = set(map(loosely, cells))
    return bool(names & TEXT_NAMES and names & {*LABEL_NAMES, "id"})


def _is_data(first: list[Any], rows: list[list[Any]]) -> bool:
    """A header's cells are unlike those below them. A document's label, id or date is not."""
    if len(first) == 1:
        return is_prose(first[0])
    if list(map(str, first)) == list(map(str, range(len(first)))):  # pandas' default header
        return False
    sample = [cells for cells in rows[:: 1 + len(rows) // 2000] if cells != first]
    has_prose = any(map(is_prose, first))
    spelled = shape_of if has_prose else str
    return any(
        [spelled(cells[place]) for cells in sample].count(spelled(cell))
        >= (1 if has_prose else 1 + len(sample) // 20)
        for place, cell in enumerate(first)
        if not _is_blank(cell)
    )
