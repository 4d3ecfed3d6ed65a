"""Sheets that `predict` or `audit` wrote and a person corrected, among the files of `train`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from dragpush.errors import DragpushError, counted, listed, notices
from dragpush.execution.overlap import peeked
from dragpush.inputs.labels import Encoded, loose_spelling
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Flags, Integers
from dragpush.storage.contents import Columns
from dragpush.tables.cells import as_text, plain_cells
from dragpush.tables.columns.extraction import Extras
from dragpush.tables.names import CORRECTED_NAME, OUTPUT_NAME, PREDICTED_NAME, loosely
from dragpush.tables.sheet import Sheet, cells_of

_LOOKED_AT = 4  # batches, for one that is no corrected sheet


def originals_first(batches: Iterable[Sheet]) -> Iterator[Sheet]:
    """The batches, led by one that is no corrected sheet, as columns are chosen from the first."""
    first, batches = peeked(batches, _LOOKED_AT)
    own = next((n for n, batch in enumerate(first) if not has_guesses(batch)), 0)
    leading = list(islice(batches, own))
    return chain(batches, leading)


class CorrectedSheets:
    """Notes which rows come from corrected sheets, as the batches go by."""

    def __init__(self, first: Sheet, columns: Columns, extras: Extras) -> None:
        self._first, self._label, self._extras = first, columns.label[0], extras
        self._applies = len(columns.label) == 1 and not has_guesses(first)
        self._sources: list[str] = []  # the columns with the labels of the file in hand
        self._parts: list[Flags] = []

    def relabelled(self, batch: Sheet) -> Sheet:
        """The batch, with each row's right label under the name of the label column."""
        if not batch.start:
            self._sources = self._sources_in(batch) if self._applies and has_guesses(batch) else []
            if self._sources:
                names = ", or else ".join(self._sources)
                notices.warning("In %s, reading the labels from %s.", batch.source, names)
        self._parts.append(np.full(len(batch), bool(self._sources)))
        if not self._sources:
            return batch
        # Such a sheet seldom has the other columns of the training file, and needs none.
        blanks = {self._extras.weight: 1, self._extras.time: None, self._extras.group: None}
        added: dict[str, list[Any]] = {
            name: [cell] * len(batch)
            for name, cell in blanks.items()
            if name and batch.find(name) is None
        }
        rows = zip(*(plain_cells(cells_of(batch, name)) for name in self._sources), strict=True)
        added[self._label] = [next((c for c in row if as_text(c).strip()), None) for row in rows]
        headings, columns = [*added, *batch.headings], [*added.values(), *batch.columns]
        spills = frozenset(place + len(added) for place in batch.spills)
        return replace(batch, headings=headings, columns=columns, spills=spills)

    def choose_rows(self, texts: Texts, labels: Encoded) -> tuple[Integers, Flags] | None:
        """The rows to learn from, and which rows may be scored; None without corrected sheets.

        A corrected row stands in for any original with its text. The others are the model's
        errors or its own guesses, and neither can measure it.
        """
        if not (corrected := np.concatenate(self._parts)).any():
            return None
        used = corrected & (labels.sets.sizes > 0)
        given = texts.take(np.flatnonzero(used)).strings()
        wanted, repeated, overruled = set(given), set(), np.zeros(len(texts), bool)
        for span in texts.spans(2**22):
            rows = span.start + np.flatnonzero(~corrected[span])
            originals = texts.take(rows).strings() if len(rows) else []
            for row, text in zip(rows, originals, strict=True):
                if text in wanted:
                    overruled[row] = True
                    repeated.add(text)
        if count := int(overruled.sum()):
            notices.warning("Corrections take the place of %s.", counted(count, "row"))
        measured = ~corrected
        measured[used] = [text in repeated for text in given]
        return np.flatnonzero(used | ~(corrected | overruled)), measured

    def _sources_in(self, sheet: Sheet) -> list[str]:
        usual = [self._label] * (sheet.find(self._label) is not None)
        typed = typed_columns(sheet, spellings_in(self._first, self._label), usual)
        if len(typed) > 1:
            raise DragpushError(
                f"In {sheet.source}, the right labels could be in any of: {listed(typed)}. "
                'Give only that column the name "corrected".'
            )
        return typed + usual or predicted_in(sheet)


def refuse_corrections(sheet: Sheet, label: Sequence[str]) -> None:
    """For a reader that would take the `label` columns, and overlook corrections beside them."""
    if has_guesses(sheet) and (typed := typed_columns(sheet, spellings_in(sheet, label[0]), label)):
        raise DragpushError(
            f'{sheet.source} has corrections in "{typed[0]}", which a cluster does not read. '
            "Train without that file, and then give it to dragpush update."
        )


def typed_columns(sheet: Sheet, known: set[str], usual: Iterable[str]) -> list[str]:
    """The columns that a person added for the right labels: those named like "corrected" or,
    failing that, those that mostly hold `known` labels and have none of the `usual` names."""
    values = {name: found for name in sheet.names if (found := spellings_in(sheet, name))}
    others = [name for name in values if loosely(name) not in map(loosely, usual)]
    return [name for name in others if CORRECTED_NAME.fullmatch(loosely(name))] or [
        name
        for name in others
        if not OUTPUT_NAME.fullmatch(loosely(name))
        and 2 * len(values[name] & known) > len(values[name])
    ]


def spellings_in(sheet: Sheet, column: str) -> set[str]:
    """The column's different values, each as labels are compared."""
    return set(map(loose_spelling, set(map(as_text, plain_cells(cells_of(sheet, column)))))) - {""}


def predicted_in(sheet: Sheet) -> list[str]:
    """The column that `predict` wrote last, if there is one."""
    return [name for name in sheet.names if PREDICTED_NAME.fullmatch(loosely(name))][-1:]


def has_guesses(batch: Sheet) -> bool:
    """Whether `predict` or `audit` wrote it."""
    return bool(predicted_in(batch)) or "suggested" in map(loosely, batch.names)
