"""Labels as the user gave them, and as numbers."""

import math
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from dragpush.inputs.columns import as_list, is_missing
from dragpush.runtime.arrays import Flags, Integers
from dragpush.runtime.errors import DragpushError, counted, listed, notices

Label = str | int | float | bool
NO_LABEL = -1


class Encoded(NamedTuple):
    names: list[Label]  # sorted
    ids: Integers  # for each document, its place in `names` or NO_LABEL


def encode_labels(labels: Any, documents: int) -> Encoded:
    given = as_list(labels, "labels")
    if len(given) != documents:
        raise DragpushError(
            f"There are {documents:,} texts but {len(given):,} labels. Give one label per text."
        )
    try:
        plain = {value: _plain(value) for value in dict.fromkeys(given)}
    except TypeError:
        raise DragpushError(
            "Each document must have one label, but some have a list or a record."
        ) from None
    names = sorted(
        {name for name in plain.values() if name is not None},
        key=lambda name: (isinstance(name, str), name),
    )
    places: dict[Label | None, int] = {name: place for place, name in enumerate(names)}
    ids = {value: places.get(name, NO_LABEL) for value, name in plain.items()}
    return Encoded(names, np.fromiter(map(ids.__getitem__, given), np.int64, len(given)))


def _plain(value: Any) -> Label | None:
    """The label as a type that a model file can hold; None if it is missing."""
    if isinstance(value, np.generic):
        value = value.item()
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise DragpushError(
        f"A label must be a string, a finite number or a boolean, not {value!r}. "
        "Convert the labels with str()."
    )


def notice_unlabelled(labels: Encoded) -> Flags:
    """Say how many documents have no label, and return which have one."""
    labelled: Flags = labels.ids != NO_LABEL
    if not labelled.any():
        raise DragpushError("No document has a label." if len(labelled) else "There are no texts.")
    if missing := len(labelled) - int(labelled.sum()):
        notices.warning("Skipped %s without a label.", counted(missing, "document"))
    return labelled


def loose_spelling(label: Label) -> str:
    """The same for "Billing. " and "billing", and for the 1 of a list and the "1" of a CSV."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    spelling = " ".join(normalize("NFKC", str(label)).casefold().split())
    return spelling.removesuffix(".") or spelling


def match_labels(names: list[Label], known: list[Label]) -> tuple[list[Label], Integers]:
    """The known labels followed by the names that match none, and each name's place among them."""
    exact = {label: place for place, label in enumerate(known)}
    loose = {loose_spelling(label): place for place, label in enumerate(known)}
    unknown = [name for name in names if name not in exact and loose_spelling(name) not in loose]
    if unknown:
        notices.warning("The model has never seen these labels: %s.", listed(unknown))
    exact |= {name: place for place, name in enumerate(unknown, len(known))}
    places = [exact[name] if name in exact else loose[loose_spelling(name)] for name in names]
    return known + unknown, np.array(places, np.int64)
