"""Which column of a corrected sheet holds the right labels."""

import re
import shlex
from collections.abc import Sequence

from dragpush.files import datasets
from dragpush.files.cells import as_text, plain_cells
from dragpush.files.names import OUTPUT_NAME, loosely
from dragpush.files.sheet import Sheet, cells_of
from dragpush.inputs.labels import loose_spelling, match_labels
from dragpush.model import Model
from dragpush.runtime.errors import DragpushError, listed, notices, silenced

_CORRECTED = re.compile(r"(correct(ed|ion)?|right|true|fixed)([ _-].*)?")
_PREDICTED = re.compile(r"(new\d*_)?predicted")


def corrected_columns(model: Model, sheet: Sheet, text: Sequence[str]) -> tuple[str, ...]:
    """People add a column, fill in the usual one, or type over "predicted". If they may have done
    more than one of these, only they can say. Empty if no column stands out."""
    usual = model.columns.label
    if len(usual) > 1 and all(sheet.find(name) is not None for name in usual):
        return usual
    known, usual_names = set(map(loose_spelling, model.labels)), {*map(loosely, usual), "label"}
    values = {
        name: spellings
        for name in sheet.names
        if (
            spellings := {loose_spelling(as_text(c)) for c in plain_cells(cells_of(sheet, name))}
            - {""}
        )
    }
    candidates = [name for name in values if _CORRECTED.fullmatch(loosely(name))]
    if not candidates:
        named = [name for name in values if loosely(name) in usual_names]
        added = [
            name
            for name, found in values.items()
            if name not in named
            and not OUTPUT_NAME.fullmatch(loosely(name))
            and 2 * len(found & known) > len(found)
        ]
        predicted = [name for name in values if _PREDICTED.fullmatch(loosely(name))]
        edited = [name for name in predicted if _was_edited(model, sheet, text, name)]
        from_audit = (
            ["suggested"] if "suggested" in values and sheet.find("predicted") is None else []
        )
        candidates = [*named, *added, *edited, *from_audit] or predicted[-1:]
    if len(candidates) > 1:
        raise DragpushError(
            f"In {sheet.source}, the right labels could be in any of: {listed(candidates)}. "
            f"Say which, as in --label {shlex.quote(candidates[-1])}."
        )
    if candidates:
        notices.warning("Reading the right labels from %s.", candidates[0])
    return tuple(candidates)


def _was_edited(model: Model, sheet: Sheet, text: Sequence[str], column: str) -> bool:
    with silenced():
        data = datasets.labelled_for(model.contents, [sheet], text, [column], None)
    typed = match_labels(data.labels, model.labels).sets
    return not typed.found_in(model.answers(data.texts, None).labels).all()
