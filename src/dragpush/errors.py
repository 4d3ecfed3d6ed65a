"""The error for a user's mistake, and the channel for notices."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

notices = logging.getLogger("dragpush")
_silent = ContextVar("silent", default=False)
notices.addFilter(lambda _: not _silent.get())


@contextmanager
def silenced() -> Iterator[None]:
    """For inner work, whose notices would repeat or would describe data that the user never saw."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


class DragpushError(ValueError):
    """Bad input. The message names the cause and, where there is one, the cure."""


def needs_extra(what: str, extra: str) -> str:
    """The message for a library that is not installed."""
    return (
        f"{what} needs an extra. In a clone, run: pip install '.[{extra}]'. With a wheel, put its "
        "name in place of the dot."
    )


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], most: int = 12, longest: int = 40) -> str:
    """The items with commas between them, cut short if there are many."""
    names = [
        name if len(name) <= longest else name[: longest - 1] + "…" for name in map(str, items)
    ]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
