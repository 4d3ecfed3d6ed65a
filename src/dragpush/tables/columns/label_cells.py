"""The labels in a file's cells: one each, lists, several in a cell, or a 0/1 column for each."""

import ast
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dragpush.errors import DragpushError, listed, notices
from dragpush.inputs.columns import as_list
from dragpush.inputs.labels import Encoded, Label, encode_labels, loose_spelling
from dragpush.sparse.id_lists import lists_of_matrix
from dragpush.tables.sheet import Column

YES_NO = {"1": True, "1.0": True, "true": True, "yes": True, "y": True, "x": True} | dict.fromkeys(
    ("0", "0.0", "false", "no", "n", "", "none"), False
)
_ITEM = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d+(?!\d))"""
_LIST = re.compile(rf"\s*\[\s*(?:{_ITEM}\s*(?:,\s*)?)*\]\s*")  # as JSON, pandas or NumPy print one


class Splitting(NamedTuple):
    """What is known about cells that hold several labels."""

    multilabel: bool | None = None
    separator: str | None = None
    whole: Sequence[Label] = ()  # labels that must not be cut


def split_cells(cells: Encoded, name: str, splitting: Splitting) -> tuple[Encoded, str | None]:
    """From whole cells to the labels in them, with the separator that they were split at."""
    values = [value for value in cells.names if isinstance(value, str)]
    if cells.in_lists or not values or splitting.multilabel is False:
        return cells, None
    parts: dict[Label, list[str]]
    if all(map(_LIST.fullmatch, values)):
        separator, parts = None, {value: _items(value) for value in values}
    else:
        whole = set(map(loose_spelling, splitting.whole))
        values = [value for value in values if loose_spelling(value) not in whole]
        separator = splitting.separator or _evident_separator(values, name, splitting.multilabel)
        if separator is None:
            return cells, None
        parts = {value: value.split(separator) for value in values}
    # One list more than there are names, for the rows with an empty cell.
    lists = [*(parts.get(cell, [cell]) for cell in cells.names), []]
    rows = np.full(cells.sets.documents, len(cells.names))
    rows[cells.sets.owners] = cells.sets.ids
    return encode_labels(lists, len(lists)).take(rows), separator


class RunningSplit:
    """Splits label cells batch by batch, and refuses a separator that turns up too late."""

    def __init__(self, column: str, splitting: Splitting) -> None:
        self._column, self._splitting = column, splitting
        self._left_whole: set[Label] = set()

    def __call__(self, cells: Encoded) -> Encoded:
        labels, separator = split_cells(cells, self._column, self._splitting)
        if separator is None:
            self._left_whole.update(labels.names)
        elif self._splitting.separator is None:
            self._splitting = self._splitting._replace(separator=separator)
            whole = set(map(loose_spelling, self._splitting.whole))
            for name in sorted(map(str, self._left_whole)):
                if separator in name and loose_spelling(name) not in whole:
                    raise DragpushError(
                        f'In the column "{self._column}", "{name}" was taken for one label, but '
                        f"later cells hold several. Use --label-separator {shlex.quote(separator)}"
                    )
        return labels


def from_indicators(columns: dict[str, Column], start: int) -> Encoded:
    """Labels from 0/1 columns, each of which is named for its label."""
    names, chosen = sorted(columns, key=str.strip), []
    for name in names:
        cells = as_list(columns[name], name)
        meanings = [YES_NO.get(str(cell).strip().lower()) for cell in cells]
        if None in meanings:
            row = meanings.index(None)
            raise DragpushError(
                f'Several label columns must each hold 0 or 1, but "{name}" has "{cells[row]}" in '
                f"data row {start + row + 1}."
            )
        chosen.append(meanings)
    return Encoded([name.strip() for name in names], lists_of_matrix(np.array(chosen).T), True)


def _items(printed: str) -> list[str]:
    try:
        return [
            str(ast.literal_eval(item.replace("\\/", "/"))) if item[0] in "'\"" else item
            for item in re.findall(_ITEM, printed)
        ]
    except (SyntaxError, ValueError):
        raise DragpushError(f"The list of labels {printed} has a broken escape.") from None


def _evident_separator(values: list[str], column: str, multilabel: bool | None) -> str | None:
    """A name such as "Billing, refunds" is never split by a guess: its parts must also turn up in
    other company, and then a comma still needs the user's word."""
    for separator in "|;,":
        split = [
            {loose_spelling(p) for p in value.split(separator) if p.strip()} for value in values
        ]
        uses = Counter(part for parts in set(map(frozenset, split)) for part in parts)
        composite = [parts for parts in split if len(parts) > 1]
        recombined = sum(all(uses[part] > 1 for part in parts) for parts in composite)
        evident = 2 * recombined > len(composite)
        if separator == "," and evident and not multilabel:
            example = next(value for value in values if "," in value)
            raise DragpushError(
                f'In the column "{column}", "{example}" could be one label or several. '
                "Say which, with --no-multilabel or --label-separator ,"
            )
        if evident or (composite and multilabel and separator != ","):
            notices.warning('Splitting the labels in "%s" at %s.', column, shlex.quote(separator))
            return separator
    return None


def tidied(labels: Encoded) -> Encoded:
    """The labels, with those that differ only in case, spaces or a full stop merged."""
    spellings = usual_spellings(uses_of(labels), labels.in_lists)
    names, places, _ = encode_labels(list(spellings.values()), len(spellings))
    return Encoded(names, labels.sets.renamed(places.ids.astype(np.int64)), labels.in_lists)


def uses_of(labels: Encoded) -> dict[Label, int]:
    """How many rows have each label."""
    uses = np.bincount(labels.sets.ids, minlength=len(labels.names))
    return dict(zip(labels.names, uses.tolist(), strict=True))


def usual_spellings(uses: dict[Label, int], in_lists: bool) -> dict[Label, Label]:
    """Labels that differ only in case, spaces or a full stop take their commonest spelling."""
    stripped = [name.strip() if isinstance(name, str) else name for name in uses]
    totals: Counter[Label] = Counter()
    for name, count in zip(stripped, uses.values(), strict=True):
        totals[name] += count
    spellings: dict[str, Label] = {}
    for name, _ in totals.most_common():
        spellings.setdefault(loose_spelling(name), name)
    usual = [spellings[loose_spelling(name)] for name in stripped]
    if len(spellings) < len(usual):
        # Spaces around the separator of a list are not worth a notice.
        pairs = dict.fromkeys(zip(stripped if in_lists else uses, usual, strict=True))
        if changes := [f'"{old}" as "{new}"' for old, new in pairs if old != new]:
            notices.warning("Read the label %s.", listed(changes))
    return dict(zip(uses, usual, strict=True))
