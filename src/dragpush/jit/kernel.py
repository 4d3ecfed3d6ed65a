"""The decorators that compile a function with Numba.

Numba wraps arrays in atomic reference counting unless a function cannot allocate. So only
`allocating_kernel` can, and such a function allocates and leaves the hot loops to the other kinds.
It must not call one that returns an array (`row_at`): nothing has counted that reference.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from dragpush.jit.internals import INNER_OPTIONS, cached, compiled

Function = TypeVar("Function", bound=Callable[..., Any])
INLINE_OPTIONS = {**INNER_OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that makes no array. Cached; releases the GIL."""
    return cast(Function, cached(function, allocates=False))


def allocating_kernel(function: Function) -> Function:
    """Compile a function that Python calls and that makes arrays. Cached; releases the GIL."""
    return cast(Function, cached(function, allocates=True))


def loop(function: Function) -> Function:
    """Compile a hot loop that only compiled code calls. It cannot make arrays."""
    return cast(Function, compiled(function, **INNER_OPTIONS))


def summing(function: Function) -> Function:
    """Compile a sum that only compiled code calls, in any order, to use vector instructions."""
    return cast(Function, compiled(function, fastmath={"reassoc"}, **INNER_OPTIONS))


def inline(function: Function) -> Function:
    """Compile a small step of a hot loop into each compiled function that calls it."""
    return cast(Function, compiled(function, **INLINE_OPTIONS))


def view(function: Function) -> Function:
    """Paste a function into its compiled callers, so that it can return a slice of an array."""
    return cast(Function, compiled(function, inline="always"))
