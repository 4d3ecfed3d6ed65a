"""From data files to the texts, labels and weights that they hold."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dragpush.files.reading import read_sheet
from dragpush.files.roles import choose_columns, choose_text, other_labels, require
from dragpush.files.sheet import Sheet, join, stack
from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Label, encode_labels, loose_spelling
from dragpush.inputs.texts import Texts, join_columns
from dragpush.inputs.weights import is_weight
from dragpush.runtime.errors import DragpushError, listed, notices


class Labelled(NamedTuple):
    texts: Texts
    labels: list[Label | None]
    weights: list[float] | None
    text_columns: list[str]
    label_column: str


def read_sheets(paths: Sequence[Path], encoding: str | None) -> list[Sheet]:
    return [read_sheet(path, encoding) for path in paths]


def unlabelled(sheets: list[Sheet], text: Sequence[str]) -> tuple[Sheet, Texts]:
    """All the rows as one sheet, and their texts."""
    if not text:
        text = choose_text(sheets[0])
        notices.warning("Reading the text from %s.", listed(text))
    return stack(sheets), _texts(sheets, text)


def labelled(
    sheets: list[Sheet], text: Sequence[str], label: str | None, weight: str | None = None
) -> Labelled:
    if not text or label is None:
        text, label = choose_columns(sheets[0], text, label, weight)
        notices.warning("Reading the text from %s and the label from %s.", listed(text), label)
    cells = join([require(sheet, label, "--label") for sheet in sheets])
    if any(sheets[0].find(name) is sheets[0].find(label) for name in text):
        raise DragpushError(f'The column "{label}" cannot be both the text and the label.')
    weights = [each for sheet in sheets for each in _weights(sheet, weight)] if weight else None
    return Labelled(_texts(sheets, text), _tidy_labels(cells), weights, list(text), label)


def check_varied(data: Labelled, sheet: Sheet) -> None:
    """Training needs two labels. Here the message can name the column, and a better one."""
    found = set(data.labels) - {None}
    if len(found) < 2:
        state = f'has only the label "{found.pop()}"' if found else "is empty"
        others = [name for name in other_labels(sheet) if name not in data.text_columns]
        raise DragpushError(
            f'In {sheet.source}, the column "{data.label_column}" {state}, and training needs two '
            f"labels or more.{f' Try --label {shlex.quote(others[0])}.' if others else ''}"
        )


def _texts(sheets: list[Sheet], names: Sequence[str]) -> Texts:
    return join_columns([join([require(s, name, "--text") for s in sheets]) for name in names])


def _tidy_labels(cells: Any) -> list[Label | None]:
    """Labels that differ only in case, spaces or a full stop take their commonest spelling."""
    names, ids = encode_labels(cells, len(cells))
    uses = Counter(ids.tolist())
    spellings: dict[str, Label] = {}
    for place in sorted(range(len(names)), key=lambda place: -uses[place]):
        name = names[place]
        spellings.setdefault(loose_spelling(name), name.strip() if isinstance(name, str) else name)
    tidied = [spellings[loose_spelling(name)] for name in names]
    if len(spellings) < len(names):
        changes = [
            f'"{old}" as "{new}"' for old, new in zip(names, tidied, strict=True) if old != new
        ]
        notices.warning("Read the label %s.", listed(changes))
    return [tidied[place] if place >= 0 else None for place in ids.tolist()]


def _weights(sheet: Sheet, name: str) -> list[float]:
    cells = as_list(require(sheet, name, "--weight"), name)
    for row, cell in enumerate(cells, 1):
        if not is_weight(cell):
            value = "blank" if cell is None or not str(cell).strip() else f'"{cell}"'
            raise DragpushError(
                f'{sheet.source}, data row {row}: the weight in "{name}" is {value}. '
                "A weight must be a number such as 2 or 0.5, and not negative."
            )
    return list(map(float, cells))
