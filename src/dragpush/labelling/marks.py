"""The file of a review's marks, which `train` can read."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

from dragpush.errors import DragpushError
from dragpush.options import Reading
from dragpush.tables.reading import read_sheets
from dragpush.tables.sheet import Sheet, as_text, plain_cells
from dragpush.tables.writing import write_sheet

_HEADINGS = ["row", "text", "label"]
_LABELS = {True: "relevant", False: "irrelevant", None: ""}


def write_marks(marks: dict[int, bool | None], texts: list[str], query: str, path: Path) -> None:
    if not marks:
        path.unlink(missing_ok=True)
        return
    columns = [
        [row + 1 for row in marks],
        [texts[row] for row in marks],
        [_LABELS[m] for m in marks.values()],
    ]
    sheet = Sheet(str(path), "csv", _HEADINGS, columns)
    write_sheet(sheet.with_columns({"query": [query] * len(marks)}, None), path)


def read_marks(path: Path, texts: list[str], query: str) -> dict[int, bool | None]:
    """Marks follow their texts, so the pile may have grown or been sorted since."""
    if not path.exists():
        return {}
    (sheet,) = read_sheets([path], Reading(header=True))
    meanings = {label: mark for mark, label in _LABELS.items()}
    cells = [list(map(as_text, plain_cells(column))) for column in sheet.columns]
    if (
        sheet.headings not in (_HEADINGS, [*_HEADINGS, "query"])
        or not set(cells[2]) <= meanings.keys()
    ):
        raise DragpushError(f"{path} exists and is not a file of marks. Give -o another name.")
    for other in chain(*cells[3:]):
        if other and _gist(other) != _gist(query):
            raise DragpushError(
                f'The marks in {path} are for the query "{other}". Give that query to go on, or '
                "give -o another name to start a new topic."
            )
    rows_with = defaultdict(list)
    for row, text in enumerate(texts):
        rows_with[text.encode(errors="backslashreplace").decode()].append(row)
    marks = {}
    for number, text, label in zip(*cells[:3], strict=True):
        if not (rows := rows_with[text]):
            raise DragpushError(
                f"{path} has a mark for a text that is not in this pile (it was row {number}). "
                "Give the same files, or give -o another name."
            )
        row = next((row for row in rows if str(row + 1) == number), rows[0])
        rows.remove(row)
        marks[row] = meanings[label]
    return marks


def _gist(query: str) -> list[str]:
    """Case, punctuation and the order of the words play no part in a search."""
    return sorted(re.findall(r"\w+", query.casefold()))
