"""Finding how many terms fit in a model file of a given size."""

from collections.abc import Callable
from typing import TypeVar

from dragpush.runtime.errors import DragpushError

Result = TypeVar("Result")

_TRIES = 4  # once one fits
_CLOSE = 0.93
_BYTES_PER_TERM = 12  # a first guess


def largest_that_fits(build: Callable[[int], tuple[Result, int]], terms: int, room: int) -> Result:
    """`build` makes a model of up to so many terms, and says its size."""
    fitting: list[Result] = []
    fits, too_many, count = 0, terms + 1, min(max(room // _BYTES_PER_TERM, 1), terms)
    for attempt in range(1, 64):
        model, size = build(count)
        if size <= room:
            fits, fitting = count, [model]
        elif count == 1:
            raise DragpushError(
                f"The smallest model for these labels takes {size:,} bytes. Raise max_size."
            )
        else:
            too_many = count
        if fitting and (attempt >= _TRIES or too_many == fits + 1 or _CLOSE * room <= size <= room):
            break
        # Sizes grow more slowly than terms, so aim a little past the proportion.
        aim = count * (0.98 * room / size) ** (1.25 if fitting else 1.25 * attempt)
        count = min(max(int(aim), fits + 1), too_many - 1)
    return fitting[0]
