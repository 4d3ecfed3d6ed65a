"""Documents as sparse rows."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Floats, Ids, Integers, single, unsigned
from dragpush.jit.intrinsics import prefetch
from dragpush.jit.kernel import inline, kernel, summing
from dragpush.sparse.id_lists import IdLists

_NON_ZEROS_PER_PART = 2**19


class Row(NamedTuple):
    """One sparse vector: its terms and their values."""

    terms: Ids
    values: Floats


class Rows(NamedTuple):
    """Compressed sparse rows: row i is terms[offsets[i] : offsets[i + 1]], in no set order."""

    offsets: Integers
    terms: Ids
    values: Floats


@inline
def row_at(rows: Rows, index: int) -> Row:
    """A view of one row."""
    start, stop = unsigned(rows.offsets[index]), unsigned(rows.offsets[index + 1])
    return Row(rows.terms[start:stop], rows.values[start:stop])


@inline
def visit(rows: Rows, order: Integers, turn: int) -> Row:
    """The row order[turn]. It fetches a later one too, since no processor can foresee a shuffle."""
    coming = order[min(turn + 2, len(order) - 1)]
    for position in range(rows.offsets[coming], rows.offsets[coming + 1], 16):
        prefetch(rows.terms, position)
        prefetch(rows.values, position)
    return row_at(rows, order[turn])


@summing
def squared_length(row: Row) -> float:
    """The sum of a row's squared values."""
    total = single(0)
    for i in range(len(row.values)):
        total += row.values[i] * row.values[i]
    return total


def rows_with_room(count: int, room: int) -> Rows:
    """`count` rows for a kernel to fill with up to `room` values. Unwritten pages cost nothing."""
    return Rows(
        np.zeros(count + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
    )


def trimmed(rows: Rows) -> Rows:
    """A view of the rows without the unused room after the last."""
    return Rows(rows.offsets, rows.terms[: rows.offsets[-1]], rows.values[: rows.offsets[-1]])


def rows_between(rows: Rows, start: int, stop: int) -> Rows:
    """A view of the rows from `start` up to `stop`, whose offsets need not start at zero."""
    return Rows(rows.offsets[start : stop + 1], rows.terms, rows.values)


def in_parts(rows: Rows) -> list[Rows]:
    """Views of runs of rows, each worth a thread's while."""
    count, parts = len(rows.offsets) - 1, 1 + len(rows.terms) // _NON_ZEROS_PER_PART
    cuts = [count * part // parts for part in range(parts + 1)]
    return [rows_between(rows, start, stop) for start, stop in pairwise(cuts)]


def take_rows(rows: Rows, chosen: Integers) -> Rows:
    """A copy of the chosen rows, in that order."""
    offsets = np.append(0, np.cumsum(rows.offsets[chosen + 1] - rows.offsets[chosen]))
    taken = Rows(offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.float32))
    _copy_rows(rows, chosen.astype(np.int64), taken)
    return taken


@kernel
def _copy_rows(rows: Rows, chosen: Integers, out: Rows) -> None:
    for turn in range(len(chosen)):
        source, copy = visit(rows, chosen, turn), row_at(out, turn)
        for i in range(len(source.terms)):
            copy.terms[i], copy.values[i] = source.terms[i], source.values[i]


@kernel
def count_uses(terms: Ids, uses: Ids) -> None:
    """Add 1 to uses[term] for each of the terms."""
    for term in terms:
        uses[term] += 1


def frequencies_in(parts: Iterable[Rows], terms: int) -> Ids:
    """For each term, how many rows have it."""
    uses = np.zeros(terms, np.uint32)
    for rows in parts:
        count_uses(rows.terms, uses)
    return uses


def terms_in(parts: Iterable[Rows], terms: int) -> Ids:
    """The terms that some row has, ascending."""
    return np.flatnonzero(frequencies_in(parts, terms)).astype(np.uint32)


def owners_of(rows: Rows) -> Integers:
    """For each value, its row."""
    return IdLists(rows.offsets, rows.terms).owners


def concatenate(parts: Iterable[Rows], count: int = 1) -> Rows:
    """Stack the parts' rows, copying each as it comes, so an iterator's are never held twice.

    Knowing the `count` of parts, if they are of like size, saves moving the rows to a larger place.
    """
    whole, offsets, size = rows_with_room(0, 0), [np.zeros(1, np.int64)], 0
    if isinstance(parts, list):
        whole = rows_with_room(0, sum(len(part.terms) for part in parts))
    for part in parts:
        end = size + len(part.terms)
        if end > len(whole.terms):
            expected = end * max(count, len(offsets)) // len(offsets)
            full, whole = whole, rows_with_room(0, expected + expected // 2)
            whole.terms[:size], whole.values[:size] = full.terms[:size], full.values[:size]
        whole.terms[size:end], whole.values[size:end] = part.terms, part.values
        offsets.append(part.offsets[1:] + size)
        size = end
    return trimmed(whole._replace(offsets=np.concatenate(offsets)))
