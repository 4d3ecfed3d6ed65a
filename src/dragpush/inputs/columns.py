"""Iterables and NumPy, pandas, Polars and Arrow columns, without importing their libraries."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from dragpush.errors import DragpushError


def as_list(column: Any, name: str) -> list[Any]:
    """The items of any kind of column. `name` is what an error calls it."""
    if isinstance(column, list):
        return column
    if (columns := columns_of(column)) is not None:
        if len(columns) != 1:
            raise DragpushError(f"{name} must be one column, not a table of {len(columns)}.")
        return as_list(columns[0], name)
    if isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Iterable):
        raise DragpushError(
            f"{name} must be a list or a column with one item per document, "
            f"not a {type(column).__name__}."
        )
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def columns_of(table: Any) -> list[Any] | None:
    """The columns of a data frame or a matrix; None for anything else."""
    if len(getattr(table, "shape", ())) != 2:
        return None
    if hasattr(table, "column_names"):  # Arrow
        return [table[name] for name in table.column_names]
    cells = getattr(table, "iloc", table)
    return [cells[:, position] for position in range(table.shape[1])]


def is_missing(value: Any) -> bool:
    """Whether the value is None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
