"""Every use of Numba's private names. Check them before raising its ceiling in pyproject.toml."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, cgutils, compiler, event, serialize, sigutils
from numba.core.runtime import rtsys

from dragpush.errors import notices
from dragpush.jit.cache import cache_folders, fetch, keep

_PORTABLE = "generic", ""  # a processor's name and features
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
    dispatcher._cache = KernelCache(function)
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


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A file for each signature and processor. Numba's own cache cannot be read-only, be moved,
    or serve another processor."""

    takes_portable = True  # in place of compiling for this processor

    def __init__(self, function: Any) -> None:
        self._kernel = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None. The caller holds Numba's lock."""
        target = context.codegen().magic_tuple()
        data = fetch(self._name(signature, target))
        if not data and self.takes_portable:
            data = fetch(self._name(signature, (target[0], *_PORTABLE)))
        if not data:
            return None
        # Numba would first set up its whole compiler, and import half of SciPy for that.
        # Compiled code needs only the allocator.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep a kernel that has just been compiled."""
        if not result.library.has_dynamic_globals:  # addresses in this process
            name = self._name(signature, result.codegen.magic_tuple())
            keep(name, serialize.dumps(result._reduce()))

    def _name(self, signature: Any, target: tuple[str, ...]) -> str:
        types = list(map(str, sigutils.normalize_signature(signature)[0]))
        key = repr((types, target, sys.implementation.cache_tag))
        return f"{self._kernel}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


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
                if cache_folders().writable
                else "To do this only once, set DRAGPUSH_CACHE_DIR to a writable folder.",
            )

    def on_end(self, ended: Any) -> None:
        _configure(**self.theirs.pop())


event.register("numba:compile", _Compiling())
