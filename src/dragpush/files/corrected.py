"""Sheets that `predict` or `audit` wrote and a person corrected, among the files of `train`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from dragpush.files.batching import peeked
from dragpush.files.cells import as_text, plain_cells
from dragpush.files.extraction import Extras
from dragpush.files.model_file import Columns
from dragpush.files.names import CORRECTED_NAME, PREDICTED_NAME, loosely
from dragpush.files.sheet import Sheet, cells_of
from dragpush.inputs.labels import Encoded
from dragpush.inputs.texts import Texts
from dragpush.runtime.arrays import Flags, Integers
from dragpush.runtime.errors import counted, notices

_LOOKED_AT = 4  # batches, for one that is no corrected sheet


def originals_first(batches: Iterable[Sheet]) -> Iterator[Sheet]:
    """The columns are chosen from the first batch, which should be one of the user's own."""
    first, batches = peeked(batches, _LOOKED_AT)
    own = next((n for n, batch in enumerate(first) if not _has_guesses(batch)), 0)
    leading = list(islice(batches, own))
    return chain(batches, leading)


class Corrections:
    """Notes which rows come from corrected sheets, as the batches go by."""

    def __init__(self, columns: Columns, extras: Extras) -> None:
        self._columns, self._extras, self._parts = columns, extras, list[Flags]()
        self._source: str | None = None  # the column with the labels of the file in hand

    def relabelled(self, batch: Sheet) -> Sheet:
        """With the right labels under the name of the label column."""
        if not batch.start:
            self._source = self._corrected_column(batch) if self._parts else None
            if self._source:
                notices.warning("In %s, reading the labels from %s.", batch.source, self._source)
        self._parts.append(np.full(len(batch), bool(self._source)))
        if not self._source:
            return batch
        # Such a sheet seldom has the other columns of the training file, and needs none.
        blanks = {self._extras.weight: 1, self._extras.time: None, self._extras.group: None}
        added = {n: [v] * len(batch) for n, v in blanks.items() if n and batch.find(n) is None}
        added[self._columns.label[0]] = cells_of(batch, self._source)
        headings, columns = [*added, *batch.headings], [*added.values(), *batch.columns]
        spills = frozenset(place + len(added) for place in batch.spills)
        return replace(batch, headings=headings, columns=columns, spills=spills)

    def rows(self) -> Flags:
        return np.concatenate(self._parts)

    def kept_rows(self, texts: Texts, labels: Encoded) -> Integers:
        """Not those that nobody looked at, nor those whose text a correction labels anew."""
        corrected, labelled = self.rows(), labels.sets.sizes > 0
        again = set(texts.take(np.flatnonzero(corrected & labelled)).strings())
        parts = (texts.take(np.arange(span.start, span.stop)) for span in texts.spans(2**22))
        found = np.array([text in again for part in parts for text in part.strings()])
        if overruled := np.count_nonzero(found & ~corrected):
            notices.warning("Corrections take the place of %s.", counted(int(overruled), "row"))
        return np.flatnonzero(np.where(corrected, labelled, ~found))

    def _corrected_column(self, batch: Sheet) -> str | None:
        if len(self._columns.label) > 1 or not _has_guesses(batch):
            return None
        named = [name for name in batch.names if CORRECTED_NAME.fullmatch(loosely(name))]
        if batch.find(self._columns.label[0]) is None:
            named += [name for name in batch.names[::-1] if PREDICTED_NAME.fullmatch(loosely(name))]
        filled = (
            n for n in named if any(as_text(c).strip() for c in plain_cells(cells_of(batch, n)))
        )
        column = next(filled, next(iter(named), None))
        return None if column and loosely(column) == loosely(self._columns.label[0]) else column


def _has_guesses(batch: Sheet) -> bool:
    return any(
        name == "suggested" or PREDICTED_NAME.fullmatch(name) for name in map(loosely, batch.names)
    )
