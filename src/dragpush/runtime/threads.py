"""Running kernels on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


_cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)


def stop_if_cancelled() -> None:
    """Long work calls this now and then, because Ctrl-C reaches only the main thread."""
    if (cancelled := _cancelled.get()) and cancelled.is_set():
        raise CancelledError


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> Iterator[Result]:
    """Like `map`. Results come in order, so what is merged from them never depends on `threads`."""
    workers = min(threads or usable_cores(), len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    # A pool per call: one that outlived the call would hang in a forked child.
    cancelled = Event()
    pool = ThreadPoolExecutor(workers, "dragpush", _cancelled.set, (cancelled,))
    try:
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 4 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
