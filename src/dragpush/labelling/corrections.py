"""Which column of a corrected sheet holds the right labels, and which of its rows were edited."""

import math
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dragpush.errors import DragpushError, listed, notices, silenced
from dragpush.fitting.renaming import new_names
from dragpush.fitting.update import updated
from dragpush.inputs.examples import rows_with_text
from dragpush.inputs.labels import Encoded, Label, check_usable, loose_spelling, match_labels
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Flags, Integers
from dragpush.model import Model, contents_of, load, predictor_of
from dragpush.tables import datasets
from dragpush.tables.cells import as_text, plain_cells
from dragpush.tables.columns.corrected import predicted_in, spellings_in, typed_columns
from dragpush.tables.columns.marks import prefix_of_marks
from dragpush.tables.names import CORRECTED_NAME, PREDICTED_NAME, loosely
from dragpush.tables.sheet import Sheet, cells_of, stack

_SAME_CONFIDENCE = 0.006  # a spreadsheet may have rounded it to two places


class Corrections(NamedTuple):
    """The rows of some sheets that a person has labelled."""

    rows: Integers  # among those of all the sheets
    texts: Texts
    labels: Encoded
    from_previous: bool  # the previous model filled in a sheet, and may be needed for others


class UpdateOutcome(NamedTuple):
    """What an update learned from, and what the model still gets wrong."""

    documents: int
    corrections: int  # of those, the ones that the model got wrong before
    still_wrong: list[int]  # rows, from 1


def corrections_in(
    sheets: list[Sheet],
    model: Model,
    previous: Path,
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
) -> Corrections:
    """The rows that a person has labelled. `previous` is where the model before this one is."""
    models = [model]
    if any(map(predicted_in, sheets)):
        with suppress(OSError, DragpushError):
            models.append(load(previous))
    insists, makers = bool(label), set[Model | None]()
    label = label or corrected_columns(models, stack(sheets), text)
    data = datasets.labelled_for(contents_of(model), sheets, text, label, separator)
    column, *others = data.columns.label
    # In a corrected sheet a blank means "not looked at", even where a text may have no label.
    filled = np.ones(len(data.texts), bool) if others else data.labels.sets.sizes > 0
    if filled.any():
        check_usable(int(filled.sum()), len(filled))
    if PREDICTED_NAME.fullmatch(loosely(column)):
        found = [edited_rows(models, sheet, text, column, separator) for sheet in sheets]
        may_be_outdated = contents_of(model).origin.updates >= len(models) and not insists
        for sheet, (edited, maker) in zip(sheets, found, strict=True):
            makers.add(maker)
            if maker is None and edited.any():
                _doubt_unknown_maker(sheet, column, may_be_outdated)
        filled = np.concatenate([edited for edited, _ in found])
    rows = np.flatnonzero(filled)
    rows = rows_with_text(rows, data.texts.blank()) if len(rows) else rows
    from_previous = bool(makers - {None, model})
    return Corrections(rows, data.texts.take(rows), data.labels.take(rows), from_previous)


def corrected(
    old: Model, given: Corrections | None, renamed: Mapping[str, Label], threads: int | None
) -> tuple[Model, UpdateOutcome | None]:
    """The model with labels renamed, then corrections learned, which may use old or new names."""
    model = old.rename(renamed) if renamed else old
    if given is None or not len(given.rows):
        return model, given and UpdateOutcome(0, 0, [])
    rows, texts, labels, _ = given
    if renamed:
        labels, (names, places) = match_labels(labels, old.labels), new_names(old.labels, renamed)
        labels = labels._replace(names=[*(names[k] for k in places), *labels.names[len(places) :]])

    new = Model(updated(contents_of(model), texts, labels, threads))
    before, after = (predictor_of(each).misses(texts, labels, threads) for each in (model, new))
    return new, UpdateOutcome(len(rows), int(before.sum()), (rows[after] + 1).tolist())


def corrected_columns(
    models: Sequence[Model], sheet: Sheet, text: Sequence[str]
) -> tuple[str, ...]:
    """People add a column, fill in the usual one, or type over "predicted". If they may have done
    more than one of these, only they can say. Empty if no column stands out.

    `models` has the one to update, and then any earlier one that may have filled in the sheet.
    """
    if (prefix := prefix_of_marks(sheet)) is not None:
        return (prefix + "label",)
    model = models[0]
    usual = contents_of(model).origin.columns.label
    if len(usual) > 1 and all(sheet.find(name) is not None for name in usual):
        return usual
    usual_names = {*map(loosely, usual), "label"}
    candidates = typed_columns(sheet, set(map(loose_spelling, model.labels)), usual_names)
    if not any(CORRECTED_NAME.fullmatch(loosely(name)) for name in candidates):
        filled = [name for name in sheet.names if spellings_in(sheet, name)]
        named = [name for name in filled if loosely(name) in usual_names]
        predicted = [name for name in sheet.names if PREDICTED_NAME.fullmatch(loosely(name))]
        edited = [name for name in predicted if edited_rows(models, sheet, text, name)[0].any()]
        from_audit = ["suggested"] * ("suggested" in filled and sheet.find("predicted") is None)
        candidates = [*named, *candidates, *edited, *from_audit] or predicted[-1:]
    if len(candidates) > 1:
        raise DragpushError(
            f"In {sheet.source}, the right labels could be in any of: {listed(candidates)}. "
            f"Say which, as in --label {shlex.quote(candidates[-1])}."
        )
    if candidates:
        notices.warning("Reading the right labels from %s.", candidates[0])
    return tuple(candidates)


def edited_rows(
    models: Sequence[Model],
    sheet: Sheet,
    text: Sequence[str],
    column: str,
    separator: str | None = None,
) -> tuple[Flags, Model | None]:
    """The rows where "predicted" holds a label, and not what `predict` wrote there.

    Also the model that wrote it, by the confidences. If none did, a cell counts as edited only if
    none of them would have written it.
    """
    prefix = loosely(column).removesuffix("predicted")

    def labels_in(name: str) -> tuple[Texts, Encoded]:
        with silenced():
            data = datasets.labelled_for(contents_of(models[0]), [sheet], text, [name], separator)
        return data.texts, data.labels

    (texts, typed), withheld = labels_in(column), None
    if sheet.find(prefix + "suggested") is not None:
        withheld = labels_in(prefix + "suggested")[1]
    shown = np.array(list(map(_number, plain_cells(cells_of(sheet, prefix + "confidence")))))
    edits, makers = {}, []
    for model in models:
        given, _, confidence, _ = predictor_of(model).answers(texts, None)
        if withheld:
            given = given.filtered(~given.found_in(match_labels(withheld, model.labels).sets))
        unchanged = match_labels(typed, model.labels).sets.same_as(given)
        edits[model] = ~unchanged & (typed.sets.sizes > 0)
        gaps = np.abs(shown - confidence)
        if (gaps < _SAME_CONFIDENCE).any() and not (gaps > _SAME_CONFIDENCE).any():
            makers.append(model)
    # Renaming a label changes no confidence, so several may fit.
    maker = min(makers, key=lambda model: edits[model].sum(), default=None)
    return edits[maker] if maker else np.logical_and.reduce(list(edits.values())), maker


def _doubt_unknown_maker(sheet: Sheet, column: str, may_be_outdated: bool) -> None:
    if may_be_outdated:
        raise DragpushError(
            f"{sheet.source} is not from this model or its previous one, so your changes cannot be "
            'told from old guesses. Put them in a column named "corrected", or add '
            f"--label {column} to learn every label that differs."
        )
    notices.warning(
        "In %s, each label that the model would not give is taken for a correction.", sheet.source
    )


def _number(cell: object) -> float:
    try:
        return float(as_text(cell).replace(",", "."))
    except ValueError:
        return math.nan
