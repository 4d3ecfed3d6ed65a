"""The decorators that compile a function with Numba.

Numba wraps arrays in atomic reference counting unless a function cannot allocate. So only
`allocating_kernel` can, and such a function allocates and leaves the hot loops to the other kinds.
It must not call one that returns an array (`row_at`): nothing has counted that reference.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from dragpush.errors import notices
from dragpush.jit.cache import cache_folder, keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

COMMON_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
INNER_OPTIONS = {**COMMON_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}
INLINE_OPTIONS = {**INNER_OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """A function that Python calls. It releases the GIL, and is cached on disk."""
    return _cached(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes or returns arrays."""
    return _cached(function, allocates=True)


def loop(function: Function) -> Function:
    """A hot loop that only compiled code calls."""
    return cast(Function, numba.njit(**INNER_OPTIONS)(function))


def summing(function: Function) -> Function:
    """A loop whose sum may be taken in any order, so that it can use vector instructions."""
    return cast(Function, numba.njit(fastmath={"reassoc"}, **INNER_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small step of a hot loop, compiled into its caller."""
    return cast(Function, numba.njit(**INLINE_OPTIONS)(function))


def view(function: Function) -> Function:
    """A step that returns a slice, which only its caller's own code may make."""
    return cast(Function, numba.njit(inline="always")(function))


def _cached(function: Function, allocates: bool) -> Function:
    dispatcher = numba.njit(nogil=True, _nrt=allocates, **COMMON_OPTIONS)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if self.said or not started.data["dispatcher"].py_func.__module__.startswith("dragpush."):
            return
        self.said = True
        notices.warning(
            "Compiling dragpush's kernels for this machine. %s",
            "This takes some seconds, once for each kind of model."
            if cache_folder()
            else "To do this only once, set DRAGPUSH_CACHE_DIR to a writable folder.",
        )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
