"""Where compiled kernels are kept between runs."""

import getpass
import hashlib
import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Built = TypeVar("Built")


def keep_on_disk(dispatcher: Any) -> None:
    if folder := cache_folder():
        # Numba has only a global setting, which it reads here; other libraries keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher._cache = _QuickCache(dispatcher.py_func)
        finally:
            numba.config.CACHE_DIR = theirs


class _QuickCache(FunctionCache):  # type: ignore[misc]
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


def kept_table(name: str, build: Callable[[], Built]) -> Built:
    """A table for kernels, which is built once and then lies beside them."""
    if not (folder := cache_folder()):
        return build()
    with suppress(OSError, zlib.error):  # its checksum tells a damaged or half-written file
        return cast(Built, pickle.loads(zlib.decompress((folder / name).read_bytes())))
    table = build()
    with suppress(OSError):
        (folder / name).write_bytes(zlib.compress(pickle.dumps(table)))
    return table


@cache
def cache_folder() -> Path | None:
    """The first writable folder for this build of the kernels, if there is one."""
    build = _build_name()
    with suppress(OSError, KeyError):  # no temporary folder; a user without a name
        for root in _roots():
            with suppress(OSError):
                (root / build).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=root / build).close()
                return root / build
    return None


def _build_name() -> str:
    """Numba notices neither a change to a callee in another file nor NUMBA_BOUNDSCHECK."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:16]}"


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("DRAGPUSH_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
    yield platformdirs.user_cache_path("dragpush", appauthor=False)
    # The cache holds code, so in a shared place it must be a folder that only this user can write.
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    shared = Path(tempfile.gettempdir(), f"dragpush-{user}")
    shared.mkdir(mode=0o700, exist_ok=True)
    status = shared.lstat()
    if os.name == "nt" or (status.st_uid == user and not status.st_mode & 0o022):
        yield shared
