"""From data files to the texts, labels and weights that they hold."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from dragpush.files.label_cells import Splitting, from_cells, from_indicators
from dragpush.files.model_file import Columns, Contents
from dragpush.files.roles import choose_columns, choose_text, other_labels, require
from dragpush.files.sheet import Column, Sheet, join, stack
from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Encoded, loose_spelling
from dragpush.inputs.texts import Texts, join_columns
from dragpush.inputs.weights import is_weight
from dragpush.runtime.errors import DragpushError, listed, notices

_SPLIT_NAMES = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}


class Labelled(NamedTuple):
    texts: Texts
    labels: Encoded
    weights: list[float] | None
    columns: Columns


def unlabelled(
    sheets: list[Sheet], text: Sequence[str], remembered: Columns | None = None
) -> tuple[Sheet, Texts]:
    """All the rows as one sheet, and their texts."""
    text = text or _recalled(sheets[0], remembered).text
    if not text:
        text = choose_text(sheets[0])
        notices.warning("Reading the text from %s.", listed(text))
    return stack(sheets), _texts(sheets, text)


def labelled(
    sheets: list[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    splitting: Splitting,
    weight: str | None = None,
    remembered: Columns | None = None,
) -> Labelled:
    recalled = _recalled(sheets[0], remembered)
    text, label = text or recalled.text, label or recalled.label
    if not text or not label:
        text, label = choose_columns(sheets[0], text, label, weight)
        notices.warning(
            "Reading the text from %s and the label from %s.", listed(text), listed(label)
        )
    cells = {name: _column(sheets, name, "--label") for name in label}
    for name in label:
        if any(sheets[0].find(other) is sheets[0].find(name) for other in text):
            raise DragpushError(f'The column "{name}" cannot be both the text and the label.')
    if len(cells) > 1:
        labels, separator = from_indicators(cells), None
    else:
        labels, separator = from_cells(cells[label[0]], label[0], splitting)
    weights = [each for sheet in sheets for each in _weights(sheet, weight)] if weight else None
    columns = Columns(tuple(text), tuple(label), separator)
    return Labelled(_texts(sheets, text), labels, weights, columns)


def labelled_for(
    model: Contents,
    sheets: list[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
) -> Labelled:
    """Read as the model's training file was, unless told otherwise."""
    columns = model.origin.columns
    several = model.policy.multilabel or bool(separator)
    splitting = Splitting(several, separator or columns.label_separator, model.labels)
    return labelled(sheets, text, label, splitting, remembered=columns)


def for_training(
    sheets: list[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    multilabel: bool | None,
    separator: str | None,
    weight: str | None = None,
) -> Labelled:
    """Training needs two classes. Here the message can name the column, and a better one."""
    data, sheet = labelled(sheets, text, label, Splitting(multilabel, separator), weight), sheets[0]
    names = data.labels.names
    if len(names) < 2 and not (names and (multilabel or data.labels.in_lists)):
        state = f'has only the label "{names[0]}"' if names else "is empty"
        others = [name for name in other_labels(sheet) if name not in data.columns.text]
        raise DragpushError(
            f'In {sheet.source}, the column "{data.columns.label[0]}" {state}, and training needs '
            f"two labels or more.{f' Try --label {shlex.quote(others[0])}.' if others else ''}"
        )
    if set(map(loose_spelling, names)) <= _SPLIT_NAMES and "file" in sheet.headings:
        raise DragpushError(
            f"The sub-folders of {sheet.source} ({listed(names)}) look like parts of a data set, "
            "not labels. Name the one to learn from."
        )
    if twins := sorted(
        {str(name) for name in names} & {str(n)[:-2] for n in names if str(n).endswith(".0")}
    ):
        notices.warning('"%s" and "%s.0" are taken as two labels.', twins[0], twins[0])
    return data


def _column(sheets: list[Sheet], name: str, option: str) -> Column:
    return join([require(sheet, name, option) for sheet in sheets])


def _recalled(sheet: Sheet, columns: Columns | None) -> Columns:
    """A model's columns mean nothing where either file had no names, or this one has no choice."""
    if columns is None or not sheet.named or len(sheet.columns) == 1:
        return Columns()
    unnamed = any(re.fullmatch(r"column \d+", name) for name in columns.text)
    return Columns() if unnamed and sheet.find(columns.text[0]) is None else columns


def _texts(sheets: list[Sheet], names: Sequence[str]) -> Texts:
    columns = [[s.with_spill(require(s, name, "--text")) for s in sheets] for name in names]
    return join_columns(list(map(join, columns)))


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
