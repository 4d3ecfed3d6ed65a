"""Where compiled kernels, and tables that are slow to build, are kept between runs."""

import getpass
import hashlib
import os
import pickle
import secrets
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import numba
import platformdirs

Built = TypeVar("Built")
unkept: list[OSError] = []  # why writing failed, which only `dragpush compile` minds


class Folders(NamedTuple):
    """The folders for this build of the kernels."""

    readable: list[Path]
    writable: Path | None


def kept_table(name: str, build: Callable[[], Built]) -> Built:
    """What `build` returns, read from the cache after the first time."""
    if data := fetch(name):
        return cast(Built, pickle.loads(zlib.decompress(data)))
    table = build()
    keep(name, zlib.compress(pickle.dumps(table)))
    return table


def fetch(name: str) -> bytes | None:
    """What was kept under that name, if any folder has it undamaged."""
    for folder in cache_folders().readable:
        with suppress(OSError):
            content = (folder / name).read_bytes()
            if content[:4] == _checksum(data := content[4:]):
                return data
    return None


def keep(name: str, data: bytes) -> None:
    """Write to the cache, if that can be done. Other processes may be doing the same."""
    if folder := cache_folders().writable:
        draft = folder / f"{name}.{secrets.token_hex(4)}"
        try:
            draft.write_bytes(_checksum(data) + data)
            draft.replace(folder / name)
        except OSError as error:
            unkept.append(OSError(error.errno, error.strerror, str(folder)))
            with suppress(OSError):
                draft.unlink()


@cache
def cache_folders() -> Folders:
    """The first folder that can be written, and the read-only ones before it."""
    # A kernel holds the code of those that it calls, so a change to any source renews them all.
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    folders = []
    with suppress(OSError, KeyError):  # no temporary folder; a user without a name
        for root in _roots():
            folders.append(folder := root / f"kernels-{digest.hexdigest()[:16]}")
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return Folders(folders, folder)
    return Folders(folders, None)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("DRAGPUSH_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen).absolute()
    yield platformdirs.user_cache_path("dragpush", appauthor=False)
    # The cache holds code, so in a shared place it must be a folder that only this user can write.
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    shared = Path(tempfile.gettempdir(), f"dragpush-{user}")
    shared.mkdir(mode=0o700, exist_ok=True)
    status = shared.lstat()
    if os.name == "nt" or (status.st_uid == user and not status.st_mode & 0o022):
        yield shared
