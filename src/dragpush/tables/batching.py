"""How much of a file is in memory at once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from dragpush.execution.threads import Item

BATCH_SIZE = 2**22  # characters or bytes
# Every guess about a file is made from this much of it, so none depends on the size of a batch.
OPENING_SIZE = 2**22
CELL_SIZE = 32  # so that a batch of empty cells is not endless


def batched(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The items in lists of about BATCH_SIZE. No items give one empty list."""
    rest = iter(items)
    yield _taken(rest, size_of, BATCH_SIZE)
    while batch := _taken(rest, size_of, BATCH_SIZE):
        yield batch


def opening_of(
    items: Iterable[Item], size_of: Callable[[Item], int]
) -> tuple[list[Item], Iterator[Item]]:
    """The first items, to guess from, and then all the items."""
    rest = iter(items)
    opening = _taken(rest, size_of, OPENING_SIZE)
    return opening, chain(iter(opening.copy()), rest)


def _taken(items: Iterator[Item], size_of: Callable[[Item], int], room: int) -> list[Item]:
    taken = []
    for item in items:
        taken.append(item)
        if (room := room - size_of(item)) <= 0:
            break
    return taken
