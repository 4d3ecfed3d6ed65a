"""Running kernels on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import cache
from threading import Event
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")

# In a worker, an event for each call of `map_in_order` that it works for, outermost first.
_cancellations: ContextVar[tuple[Event, ...]] = ContextVar("cancellations", default=())


def stop_if_cancelled() -> None:
    """Long work calls this now and then, because Ctrl-C reaches only the main thread."""
    if any(cancelled.is_set() for cancelled in _cancellations.get()):
        raise CancelledError


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(workers: int, depth: int) -> ThreadPoolExecutor:
    """Kept, because new threads share their maker's core for their first milliseconds. Nested work
    has pools of its own, or it could wait for the very threads that wait for it."""
    return ThreadPoolExecutor(workers, "dragpush")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of the threads


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None, ahead: int = 4
) -> Iterator[Result]:
    """Like `map`. Results come in order, so what is merged from them never depends on `threads`.

    Each thread works up to `ahead` items in advance.
    """
    workers = threads or usable_cores()
    if workers == 1 or (isinstance(items, Sized) and len(items) <= 1):
        yield from map(work, items)
        return
    cancellations = (*_cancellations.get(), Event())
    pool = _pool(workers, len(cancellations))

    def work_unless_cancelled(item: Item) -> Result:
        _cancellations.set(cancellations)
        stop_if_cancelled()
        return work(item)

    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work_unless_cancelled, item))
            if len(pending) > ahead * workers:
                yield _result_of(pending.popleft())
        while pending:
            yield _result_of(pending.popleft())
    finally:
        cancellations[-1].set()


def both(
    first: Callable[[], Item], second: Callable[[], Result], threads: int | None
) -> tuple[Item, Result]:
    """Two jobs at once."""
    one, other = map_in_order(lambda job: job(), (first, second), threads)
    return cast(Item, one), cast(Result, other)


def _result_of(future: Future[Result]) -> Result:
    """An endless wait would miss a Ctrl-C that the system hands to another thread."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
