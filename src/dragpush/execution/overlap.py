"""Letting the stages of a stream work at the same time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from itertools import chain, islice
from queue import Empty, Full, Queue
from threading import Event, Thread

from dragpush.execution.progress import listening
from dragpush.execution.threads import Item, Result, map_in_order, usable_cores

_MOST_IN_WORK = 4
_PATIENCE = 0.1  # seconds; an endless wait would miss Ctrl-C, or that the other side has left


def overlapped(
    work: Callable[[Item, int], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """work(item, its share of the threads), while the items before are used and those after are
    made. A few are in work at once, so that no core waits for the end of one."""
    cores = threads or usable_cores()
    at_once = min(cores, _MOST_IN_WORK)

    def quietly(item: Item) -> Result:
        with listening(None):  # progress is that of the stream, not of each item
            return work(item, -(-cores // at_once))

    first, items = peeked(items, 2)
    if len(first) == 1:  # all the threads are for this one
        at_once = 1
    return ahead(map_in_order(quietly, ahead(items, cores), at_once, ahead=1), cores)


def ahead(items: Iterable[Item], threads: int | None) -> Iterator[Item]:
    """Yield the items, while another thread makes the next ones."""
    if (threads or usable_cores()) == 1:
        yield from items
        return
    ready: Queue[tuple[Item] | BaseException | None] = Queue(1)
    left = Event()

    def hand_over(message: tuple[Item] | BaseException | None) -> bool:
        while not left.is_set():
            with suppress(Full):
                ready.put(message, timeout=_PATIENCE)
                return True
        return False

    def make() -> None:
        try:
            if all(hand_over((item,)) for item in items):
                hand_over(None)
        except BaseException as error:
            hand_over(error)

    # Not of a pool, which the process would wait for even while it is stuck on standard input.
    Thread(target=copy_context().run, args=[make], daemon=True).start()
    try:
        while True:
            try:
                message = ready.get(timeout=_PATIENCE)
            except Empty:
                continue
            if message is None:
                return
            if isinstance(message, BaseException):
                raise message
            yield message[0]
    finally:
        left.set()


def peeked(items: Iterable[Item], count: int) -> tuple[list[Item], Iterator[Item]]:
    """The first `count` items, and an iterator that still yields all the items."""
    rest = iter(items)
    first = list(islice(rest, count))
    return first, chain(iter(first.copy()), rest)
