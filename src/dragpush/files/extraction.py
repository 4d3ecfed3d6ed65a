"""The texts, label cells and weights in one batch of rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from dragpush.files.label_cells import from_indicators
from dragpush.files.model_file import Columns
from dragpush.files.roles import choose_columns, choose_text, require
from dragpush.files.sheet import Sheet, cells_of
from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Encoded, encode_labels
from dragpush.inputs.texts import Texts, join_columns
from dragpush.inputs.weights import as_weights
from dragpush.runtime.arrays import Doubles, Flags
from dragpush.runtime.errors import DragpushError, listed, notices


def pick_text(first: Sheet, text: Sequence[str], remembered: Columns | None) -> Columns:
    """The text columns that the user gave, or that a model remembers, or the evident ones."""
    text = text or _recalled(first, remembered).text
    if not text:
        text = choose_text(first)
        notices.warning("Reading the text from %s.", listed(text))
    return Columns(tuple(text))


def pick_columns(
    first: Sheet,
    text: Sequence[str],
    label: Sequence[str],
    weight: str | None = None,
    remembered: Columns | None = None,
    partial: bool = False,
) -> Columns:
    """Like `pick_text`, with the label columns. `partial` says that the file has more rows."""
    recalled = _recalled(first, remembered)
    text, label = text or recalled.text, label or recalled.label
    if not text or not label:
        text, label = choose_columns(first, text, label, weight, partial)
        notices.warning(
            "Reading the text from %s and the label from %s.", listed(text), listed(label)
        )
    for name in label:
        cells = first.find(name)
        if cells is not None and any(first.find(other) is cells for other in text):
            raise DragpushError(f'The column "{name}" cannot be both the text and the label.')
    return Columns(tuple(text), tuple(label))


def requiring(
    batches: Iterable[Sheet], columns: Columns, weight: str | None = None
) -> Iterator[Sheet]:
    """The same batches, or an error for a file that lacks one of the columns."""
    wanted = dict.fromkeys(columns.label, "--label") | dict.fromkeys(columns.text, "--text")
    wanted |= {weight: "--weight"} if weight else {}
    unseen: dict[str, Sheet] = {}  # each with the first batch of the file that lacks it so far

    def refuse_unseen() -> None:
        for name, first in unseen.items():
            require(first, name, wanted[name])

    for batch in batches:
        if not batch.start:
            refuse_unseen()
            unseen = dict.fromkeys(wanted, batch) if len(batch) else {}
        unseen = {name: first for name, first in unseen.items() if batch.find(name) is None}
        # A field of JSON may first turn up late, but a mistyped --text should not cost a long run.
        if batch.uniform or unseen.keys() >= set(columns.text):
            refuse_unseen()
        yield batch
    refuse_unseen()


def extract(
    batches: Iterable[Sheet],
    columns: Columns,
    weight: str | None,
    collect: Callable[[Texts], object],
) -> tuple[list[Encoded], Doubles]:
    """Each batch's label cells, and any weights. Its texts go to `collect`."""
    cells, weights = [], [np.zeros(0)]
    for batch in batches:
        cells.append(label_cells_of(batch, columns))
        collect(texts := texts_of(batch, columns))
        if weight:
            weights.append(_weights_of(batch, weight, texts.blank()))
    return cells, np.concatenate(weights)


def texts_of(batch: Sheet, columns: Columns) -> Texts:
    return join_columns([batch.with_spill(cells_of(batch, name)) for name in columns.text])


def label_cells_of(batch: Sheet, columns: Columns) -> Encoded:
    """Not yet split or merged, because that depends on the cells of all the batches."""
    cells = {name: cells_of(batch, name) for name in columns.label}
    if len(cells) > 1:
        return from_indicators(cells, batch.start)
    return encode_labels(cells[columns.label[0]], len(batch))


def _weights_of(batch: Sheet, name: str, without_text: Flags) -> Doubles:
    """A row without text is skipped anyway, so its cell may hold anything."""
    cells = as_list(require(batch, name, "--weight"), name)
    return as_weights(
        [1 if skipped else cell for cell, skipped in zip(cells, without_text, strict=True)],
        lambda row: f'{batch.source}, data row {batch.start + row + 1}: the weight in "{name}"',
    )


def _recalled(sheet: Sheet, columns: Columns | None) -> Columns:
    """A model's columns mean nothing where either file had no names, or this one has no choice."""
    if columns is None or not sheet.named:
        return Columns()
    found = [sheet.find(name) is not None for name in columns.text]
    if len(sheet.columns) == 1 and found != [True]:
        return Columns()
    unnamed = any(re.fullmatch(r"column \d+", name) for name in columns.text)
    return Columns() if unnamed and not found[0] else columns
