"""Whatever holds a caller's texts, as `Texts`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dragpush.inputs.columns import as_list, columns_of
from dragpush.inputs.texts import ListTexts, Texts

Documents = Iterable[Any] | Texts


def as_texts(texts: Any) -> Texts:
    """A list, an iterable, a column or a data frame as `Texts`."""
    if isinstance(texts, Texts):
        return texts
    if (columns := columns_of(texts)) is not None:
        return join_columns(columns)
    # A pandas column of objects may hold anything, and Arrow would reject a mix.
    is_arrow = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    if is_arrow and not isinstance(getattr(texts, "dtype", None), np.dtype):
        from dragpush.inputs.arrow_texts import from_arrow

        if (found := from_arrow(texts)) is not None:
            return found
    return ListTexts(as_list(texts, "texts"))


def join_columns(columns: list[Any]) -> Texts:
    """One text for each row of the columns, with line breaks between its cells."""
    if len(columns) == 1:
        return as_texts(columns[0])
    parts = [ListTexts(as_list(column, "texts")).strings() for column in columns]
    return ListTexts(list(map("\n".join, zip(*parts, strict=True))))


def joined(parts: list[Any]) -> Texts:
    """The documents of several `Texts`, in order, as one."""
    if any(isinstance(part, ListTexts) for part in parts):
        return ListTexts([text for part in parts for text in part.strings()])
    from dragpush.inputs.arrow_texts import ArrowTexts

    return ArrowTexts.joined(parts)
