"""Long jobs say how far they are, and the caller may listen."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dragpush.execution.threads import Item

Listener = Callable[[str, float], None]  # the stage, and the share of it that is done

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, share: float) -> None:
    if listener := _listener.get():
        listener(stage, share)


def tracked(stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    report(stage, 0.0)
    for done, item in enumerate(items, 1):
        yield item
        report(stage, done / total)
