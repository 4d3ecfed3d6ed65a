"""Every use of Numba's private names. Check them before raising its ceiling in pyproject.toml."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import caching, cgutils, event
from numba.core.runtime import rtsys

from dragpush.errors import notices
from dragpush.jit.cache import cache_folder

_COMMON_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
INNER_OPTIONS = {**_COMMON_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}


def compiled(function: Any, **options: Any) -> Any:
    """`numba.njit`, even under NUMBA_DISABLE_JIT: intrinsics have no Python form."""
    theirs = _configure(DISABLE_JIT=0)
    dispatcher = numba.njit(**options)(function)
    _configure(**theirs)
    return dispatcher


def cached(function: Any, allocates: bool) -> Any:
    """A compiled function that Python can call, kept in the cache folder if there is one."""
    dispatcher = compiled(function, nogil=True, _nrt=allocates, **_COMMON_OPTIONS)
    if folder := cache_folder():
        # Numba's other places lie beside the sources, where a stale kernel would go unnoticed.
        theirs = _configure(CACHE_DIR=str(folder), CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator")
        with suppress(RuntimeError):  # it cannot write there after all
            dispatcher._cache = _Cache(function)
        _configure(**theirs)
    return dispatcher


def unchecked(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like `examples`. Calling it checks no types."""
    return kernel.compile(tuple(map(numba.typeof, examples)))  # type: ignore[no-any-return]


def check_bounds(context: Any, builder: Any, index: Any, size: Any) -> None:
    """Under NUMBA_BOUNDSCHECK, emit code that raises IndexError unless `index` is below `size`."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, size)


def _configure(**settings: Any) -> dict[str, Any]:
    """Numba's settings are shared with other libraries, so this returns the ones to put back."""
    before = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    return before


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _guard_against_spurious_io_errors = staticmethod(partial(suppress, OSError))  # a full disk

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first set up its whole compiler, and import half of SciPy for that.
        Compiled code needs only the allocator. The caller holds Numba's lock."""
        context.refresh = partial(rtsys.initialize, context)
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # cut short, as by a power failure
            with suppress(OSError):
                self.flush()
            return None
        finally:
            del context.refresh


class _Compiling(event.Listener):  # type: ignore[misc]
    """Explains the pause, and lifts NUMBA_DISABLE_JIT for the overloads that a kernel calls."""

    def __init__(self) -> None:
        self.said, self.theirs = False, list[dict[str, Any]]()

    def on_start(self, started: Any) -> None:
        self.theirs.append(_configure(DISABLE_JIT=0))
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("dragpush."):
            self.said = True
            notices.warning(
                "Compiling dragpush's kernels for this machine. %s",
                "This takes some seconds, once for each kind of model."
                if cache_folder()
                else "To do this only once, set DRAGPUSH_CACHE_DIR to a writable folder.",
            )

    def on_end(self, ended: Any) -> None:
        _configure(**self.theirs.pop())


event.register("numba:compile", _Compiling())
