"""Where compiled kernels are kept between runs."""

import getpass
import hashlib
import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs

Built = TypeVar("Built")


def kept_table(name: str, build: Callable[[], Built]) -> Built:
    """What `build` returns, read from the file `name` in the cache folder after the first time."""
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
    # Numba notices neither a change to a callee in another file nor NUMBA_BOUNDSCHECK.
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    build = f"kernels-{digest.hexdigest()[:16]}"
    with suppress(OSError, KeyError):  # no temporary folder; a user without a name
        for root in _roots():
            with suppress(OSError):
                (root / build).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=root / build).close()
                return root / build
    return None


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
