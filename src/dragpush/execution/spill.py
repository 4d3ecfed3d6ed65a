"""Keeping things on disk that do not fit in memory together."""

import mmap
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable
from itertools import accumulate, pairwise
from threading import Lock
from typing import Any, Generic

from dragpush.execution.threads import Item

_ALIGNMENT = 64


class ScratchFile:
    """A temporary file without a name: no one else can read it, and it goes with the process."""

    def __init__(self) -> None:
        # /tmp is often held in memory.
        on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
        self._folder = "/var/tmp" if on_disk else tempfile.gettempdir()
        self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock, self._end = Lock(), 0

    def reserve(self, size: int) -> int:
        """Set aside `size` bytes at the end of the file, and return where they start."""
        with self._lock:
            start, self._end = self._end, self._end + size
        return start

    def write(self, parts: Iterable[tuple[int, Any]]) -> None:
        """Write each (position, bytes) pair."""
        try:
            with self._lock:
                for position, data in parts:
                    self._file.seek(position)
                    self._file.write(data)
                self._file.flush()
        except OSError as error:
            cause = f"{error.strerror} for temporary files (TMPDIR names another folder)"
            raise OSError(error.errno, cause, self._folder) from error

    def read(self, runs: Iterable[tuple[int, int]]) -> bytes:
        """The bytes of each (position, size) pair, joined."""
        parts = []
        with self._lock:
            for position, size in runs:
                self._file.seek(position)
                parts.append(self._file.read(size))
        return b"".join(parts)

    def view(self, start: int, size: int) -> memoryview:
        """Map a range, which takes memory only while in use. Changes do not reach the file."""
        mapping = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_COPY, offset=start)
        if hasattr(mmap, "MADV_WILLNEED"):  # one long read, and not a seek for each row
            mapping.madvise(mmap.MADV_WILLNEED)
        return memoryview(mapping)


class Spill(Generic[Item]):
    """A dict on disk, from numbers to things made of arrays. What it hands out is a copy."""

    def __init__(self) -> None:
        self._file = ScratchFile()
        self._places: dict[int, tuple[int, list[int], bytes]] = {}

    def __contains__(self, key: int) -> bool:
        return key in self._places

    def __setitem__(self, key: int, item: Item) -> None:
        buffers: list[pickle.PickleBuffer] = []
        skeleton = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
        sizes = [buffer.raw().nbytes for buffer in buffers]
        bounds = _bounds(sizes)
        start, old_sizes, _ = self._places.get(key, (0, None, b""))
        if old_sizes != sizes:
            start = self._file.reserve(_rounded_up(bounds[-1] + 1, mmap.ALLOCATIONGRANULARITY))
        parts = [*(buffer.raw() for buffer in buffers), b"\0"]  # a view cannot pass the file's end
        self._file.write(zip((start + bound for bound in bounds), parts, strict=True))
        self._places[key] = start, sizes, skeleton

    def __getitem__(self, key: int) -> Item:
        start, sizes, skeleton = self._places[key]
        bounds = _bounds(sizes)
        view = self._file.view(start, bounds[-1] + 1)
        buffers = [view[a:b][:size] for (a, b), size in zip(pairwise(bounds), sizes, strict=True)]
        return pickle.loads(skeleton, buffers=buffers)  # type: ignore[no-any-return]


def store(on_disk: bool) -> Spill[Item] | dict[int, Item]:
    """An empty dict from numbers to items, on disk or in memory."""
    return Spill() if on_disk else {}


def _bounds(sizes: list[int]) -> list[int]:
    return [0, *accumulate(_rounded_up(size, _ALIGNMENT) for size in sizes)]


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
