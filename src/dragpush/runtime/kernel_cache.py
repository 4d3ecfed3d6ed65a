"""Where compiled kernels are kept between runs."""

import getpass
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

# The packages that may hold kernels, or constants that kernels read.
KERNEL_PACKAGES = ("runtime", "features", "learners", "decision")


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
    package = Path(__file__).parent.parent
    for name in KERNEL_PACKAGES:
        for source in sorted((package / name).glob("*.py")):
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
