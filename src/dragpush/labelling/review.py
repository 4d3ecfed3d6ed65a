"""Finding the relevant documents in a pile, one mark at a time, and the file of those marks."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np

from dragpush.errors import DragpushError
from dragpush.jit.arrays import Floats, Integers
from dragpush.learners.exact import Ascent, AscentRule
from dragpush.learners.learner import Block, Task
from dragpush.options import Feedback, Reading
from dragpush.search.index import Index
from dragpush.sparse.id_lists import one_each
from dragpush.sparse.rows import Row, take_rows
from dragpush.sparse.table import Linear, zero_table
from dragpush.tables.reading import read_sheets
from dragpush.tables.sheet import Sheet, as_text, plain_cells
from dragpush.tables.writing import write_sheet

Marks = dict[int, bool | None]  # by row, in the order made: relevant, not, or skipped

_ENOUGH_OF_EACH = 3  # marks, from which a classifier does better than Rocchio's formula
_PRESUMED_IRRELEVANT = 100  # unread rows, which show the classifier what the pile is like
_PRIOR_LENGTH, _COST, _PASSES = 2.0, 0.25, 2
_HEADINGS = ["row", "text", "label"]
_LABELS = {True: "relevant", False: "irrelevant", None: ""}


def next_row(index: Index, query: str, marks: Marks) -> int | None:
    """The unmarked row most likely to be relevant. It depends on nothing else, so a review that
    is resumed or undone goes on as it would have."""
    if len(marks) >= len(index):
        return None
    relevant, irrelevant = (
        np.array([row for row, mark in marks.items() if mark is kind], np.int64)
        for kind in (True, False)
    )
    vector = index.rocchio(query, relevant, irrelevant, Feedback())[1]
    if min(len(relevant), len(irrelevant)) >= _ENOUGH_OF_EACH:
        vector = _classifier(index, vector, relevant, irrelevant)
    scores = index.scores(vector)
    scores[list(marks)] = -np.inf
    return int(scores.argmax())


def _classifier(index: Index, rocchio: Row, relevant: Integers, irrelevant: Integers) -> Row:
    """Exact DragPushing, regularised towards Rocchio's query."""
    random = np.random.default_rng(len(relevant) + len(irrelevant))
    presumed = random.integers(len(index), size=min(_PRESUMED_IRRELEVANT, len(index) // 10))
    rows = np.concatenate([relevant, irrelevant, np.setdiff1d(presumed, relevant)])
    labels = one_each(np.where(np.arange(len(rows)) < len(relevant), 0, -1))
    block = Block(take_rows(index.rows, rows), labels, np.ones(len(rows), np.float32))

    table = zero_table(index.terms, 1)
    linear = Linear(table, np.full(1, -1, np.float32))
    weights: Floats = table.matrix[:, 0]
    weights[rocchio.terms] = _PRIOR_LENGTH * rocchio.values / (np.linalg.norm(rocchio.values) or 1)
    task = Task(index.terms, 1, True, np.ones(1, np.float32))
    ascent = Ascent(task, AscentRule(_COST, 0.01), _PASSES)
    for _ in range(_PASSES):
        ascent.step(linear, block, random.permutation(len(rows)))
    terms = np.flatnonzero(weights)
    return Row(terms.astype(np.uint32), weights[terms])


def write_marks(marks: Marks, texts: list[str], query: str, path: Path) -> None:
    """Save the marks as a table that `train` can read. With no marks, remove the file."""
    if not marks:
        path.unlink(missing_ok=True)
        return
    rows = [(row + 1, texts[row], _LABELS[mark]) for row, mark in marks.items()]
    sheet = Sheet(str(path), "csv", _HEADINGS, list(map(list, zip(*rows, strict=True))))
    write_sheet(sheet.with_columns({"query": [query] * len(marks)}, None), path)


def read_marks(path: Path, texts: list[str], query: str) -> Marks:
    """Load saved marks. They follow their texts, so the pile may have grown or been sorted."""
    if not path.exists():
        return {}
    (sheet,) = read_sheets([path], Reading(header=True))
    meanings = {label: mark for mark, label in _LABELS.items()}
    cells = [list(map(as_text, plain_cells(column))) for column in sheet.columns]
    has_headings = sheet.headings in (_HEADINGS, [*_HEADINGS, "query"])
    if not (has_headings and set(cells[2]) <= meanings.keys()):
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
