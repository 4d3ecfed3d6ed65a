"""From data files to a pile of texts, of which any number have labels."""

import re
import shlex
from collections.abc import Iterable, Sequence

import numpy as np

from dragpush.errors import DragpushError, listed, notices
from dragpush.execution.overlap import peeked
from dragpush.inputs.labels import Label, loose_spelling
from dragpush.inputs.texts import Texts
from dragpush.options import Options
from dragpush.storage.contents import Columns
from dragpush.tables.columns import extraction
from dragpush.tables.columns.annotations import tool_column
from dragpush.tables.columns.corrected import (
    has_guesses,
    originals_first,
    predicted_in,
    spellings_in,
)
from dragpush.tables.columns.extraction import Cells, Extras, extract
from dragpush.tables.columns.label_cells import Splitting
from dragpush.tables.columns.marks import prefix_of_marks
from dragpush.tables.columns.roles import require
from dragpush.tables.columns.watching import requiring, watching_for_text
from dragpush.tables.datasets import Labelled, assembled, collected, repeats
from dragpush.tables.names import CORRECTED_NAME, LABEL_NAMES, OUTPUT_NAME, loosely
from dragpush.tables.sheet import Sheet


def partly_labelled(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    names: list[Label],
    options: Options,
    separator: str | None,
    extras: Extras,
) -> Labelled:
    """Read texts of which any number have labels. A file may lack the label column. Unless it is
    named, that is the column which mostly holds the `names`."""
    (first,), batches = peeked(originals_first(batches), 1)
    columns, found = extraction.pick_text(first, text, None), dict[tuple[str, int], list[str]]()
    batches = batches if text else watching_for_text(batches, first, columns)
    are_sheets: list[bool] = []  # for each batch, whether it is a corrected sheet

    def is_sheet(batch: Sheet) -> bool:
        return has_guesses(batch) and not has_guesses(first)

    def noted(batch: Sheet) -> Sheet:
        are_sheets.append(is_sheet(batch))
        return batch

    def read(batch: Sheet) -> tuple[Texts, Cells]:
        own = [name for name in label if batch.find(name) is not None]
        if not label or (is_sheet(batch) and not own):
            own = _column_with(names, batch, columns.text) or predicted_in(batch) * is_sheet(batch)
        found[batch.source, batch.start] = own
        return extract(batch, Columns(columns.text, tuple(own)), extras)

    texts, cells = collected(map(noted, requiring(batches, columns, extras)), read, options)
    used = dict.fromkeys(name for _, own in sorted(found.items()) for name in own)
    for name in set(label) - set(used):
        require(first, name, "--label")
    if not label:
        notices.warning(
            "%s", f"Reading labels from {listed(used)}." if used else "No file has labels."
        )
    of_sheets = OUTPUT_NAME, CORRECTED_NAME  # which later files will not have
    usual = [name for name in used if not any(n.fullmatch(loosely(name)) for n in of_sheets)]
    columns = Columns(columns.text, tuple(label or [*usual, "label"][:1]))
    data = assembled(texts, cells, columns, Splitting(options.multilabel, separator, names))
    blank = np.concatenate([part.labels.sets.sizes == 0 for part in cells])
    if not any(are_sheets):
        return data._replace(labels=data.labels.lacking(blank))
    # A corrected row stands in for any original but a mark, and cannot measure the model.
    corrected = np.repeat(are_sheets, [part.labels.sets.documents for part in cells])
    is_plain = np.concatenate([part.picks < 0 for part in cells]) & ~corrected
    overruled, random = repeats(texts, is_plain, corrected & ~blank), data.context.measured
    context = data.context._replace(measured=~corrected if random is None else random & ~corrected)
    return data._replace(labels=data.labels.lacking(blank | overruled), context=context)


def _column_with(names: list[Label], batch: Sheet, text: Sequence[str]) -> list[str]:
    if (prefix := prefix_of_marks(batch)) is not None:
        return [prefix + "label"]
    if len(found := tool_column(batch)) == 1:
        return found
    known, found = set(map(loose_spelling, names)), []
    for name in batch.names:
        if name not in text and not OUTPUT_NAME.fullmatch(loosely(name)):
            values = spellings_in(batch, name)
            parts = {part.strip() for value in values for part in re.split(r"""[|;,'"]""", value)}
            worded = {value for value in values & known if not value.isdecimal()}  # 1 is no sign
            if 2 * len(worded) > len(values) or (
                loosely(name) in LABEL_NAMES and (values | parts) & known
            ):
                found.append(name)
    if len(found) > 1:
        raise DragpushError(
            f"In {batch.source}, the labels could be in any of: {listed(found)}. "
            f"Say which, as in --label {shlex.quote(found[0])}."
        )
    return found
