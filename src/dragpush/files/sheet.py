"""A user's table in memory, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np

from dragpush.files.formats import Format
from dragpush.files.names import loosely
from dragpush.inputs.columns import as_list
from dragpush.runtime.errors import notices

Column = Any  # a list, or an Arrow column


@dataclass(frozen=True)
class Sheet:
    source: str
    format: Format
    headings: list[str]  # as in the file, where they may be blank or repeat
    columns: list[Column]
    separator: str = ","
    named: bool = True  # whether the headings are the user's, or made up here
    for_excel: bool = False  # the file was not plain UTF-8, so its reader needs a byte-order mark
    records: list[str] | None = None  # JSON as typed; it holds all but the `added` last columns
    added: int = 0
    label_separator: str | None = None  # for added lists, in formats that have only text

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def names(self) -> list[str]:
        """A different name for each column."""
        names: dict[str, None] = {}
        for place, heading in enumerate(self.headings, 1):
            names[_unused(heading if heading.strip() else f"column {place}", names)] = None
        return list(names)

    @property
    def flat_columns(self) -> list[Column]:
        """For formats with no lists: an added list of labels is one text, if that is clear."""
        separator, own = self.label_separator or "|", len(self.columns) - self.added

        def flat(cell: Any) -> Any:
            joins = isinstance(cell, list) and not any(separator in str(label) for label in cell)
            return separator.join(map(str, cell)) if joins else cell

        return [*self.columns[:own], *(list(map(flat, column)) for column in self.columns[own:])]

    def take(self, rows: list[int]) -> "Sheet":
        def chosen(cells: Column) -> Column:
            return (
                [cells[row] for row in rows]
                if isinstance(cells, list)
                else cells.take(np.array(rows, np.int64))
            )

        return replace(
            self,
            columns=list(map(chosen, self.columns)),
            records=self.records and chosen(self.records),
        )

    def with_spill(self, column: Column) -> Column:
        """A text column together with what ran over into nameless, mostly empty ones after it."""
        after = next((n + 1 for n, each in enumerate(self.columns) if each is column), None)
        for heading, cells in list(zip(self.headings, self.columns, strict=True))[
            after or len(self.columns) :
        ]:
            if heading.strip() or self.format != "csv" or 10 * sum(map(bool, cells)) > len(cells):
                break
            column = [
                text + self.separator + more if more else text
                for text, more in zip(column, cells, strict=True)
            ]
        return column

    def find(self, name: str) -> Column | None:
        """The column of that name, whatever its case; `a.b` is the field b of the records in a."""
        names = self.names
        for spelling in (str, loosely):
            for candidate, column in zip(names, self.columns, strict=True):
                if spelling(candidate) == spelling(name):
                    return column
        outer, _, field = name.rpartition(".")
        if not outer or (parent := self.find(outer)) is None:
            return None
        cells = as_list(parent, outer)
        values = [cell.get(field) if isinstance(cell, dict) else None for cell in cells]
        return values if any(value is not None for value in values) else None

    def with_columns(self, new: dict[str, list[Any]], label_separator: str | None) -> "Sheet":
        """Add columns at the end. If any name is taken, they all get a prefix."""
        taken = set(map(loosely, self.headings))
        prefixes = chain(["", "new_"], (f"new{number}_" for number in count(2)))
        prefix = next(p for p in prefixes if not taken & {loosely(p + name) for name in new})
        if prefix:
            notices.warning(
                'The input already has a column like "%s", so the new ones start with "%s".',
                next(name for name in new if loosely(name) in taken),
                prefix,
            )
        return replace(
            self,
            headings=[*self.headings, *(prefix + name for name in new)],
            columns=[*self.columns, *new.values()],
            added=self.added + len(new),
            label_separator=label_separator,
        )


def stack(sheets: Sequence[Sheet]) -> Sheet:
    """The rows of all the sheets, under all their columns."""
    if len(sheets) == 1:
        return sheets[0]
    names = sheets[0].names
    for sheet in sheets[1:]:
        known = set(map(loosely, names))
        twins = [loosely(name) for name in sheet.names]
        names += [
            name
            for name in sheet.names
            if loosely(name) not in known or (twins.count(loosely(name)) > 1 and name not in names)
        ]
    columns = [join([cells_of(sheet, name) for sheet in sheets]) for name in names]
    as_typed = [sheet.records for sheet in sheets if sheet.records is not None]
    return replace(
        sheets[0],
        source=", ".join(sheet.source for sheet in sheets),
        headings=sheets[0].headings + names[len(sheets[0].headings) :],
        columns=columns,
        records=list(chain(*as_typed)) if len(as_typed) == len(sheets) else None,
    )


def cells_of(sheet: Sheet, name: str) -> Column:
    column = sheet.find(name)
    return [None] * len(sheet) if column is None else column


def join(parts: list[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    types = {getattr(part, "type", None) for part in parts}
    if len(types) == 1 and None not in types:
        import pyarrow as pa

        return pa.chunked_array([chunk for part in parts for chunk in part.chunks], types.pop())
    return list(chain.from_iterable(as_list(part, "a column") for part in parts))


def _unused(name: str, taken: dict[str, None]) -> str:
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
