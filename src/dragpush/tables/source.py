"""A file that is being read: its unpacked bytes, the size of its batches, and its broken rows."""

import gzip
import io
import os
import select
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from dragpush.errors import DragpushError, counted, notices
from dragpush.execution.threads import Item
from dragpush.options import Reading
from dragpush.tables.extensions import codec_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_LINE = 2**25  # characters; also of a record that takes several lines
MOST_COLUMNS = 2**14
CHUNK_SIZE = 2**20
BATCH_SIZE = 2**22  # characters or bytes
# Every guess about a file is made from this much of it, so none depends on the size of a batch.
OPENING_SIZE = 2**22
CELL_SIZE = 32  # so that a batch of empty cells is not endless
MOST_ROWS, MOST_CELLS = 2**15, 2**18  # of a batch, for the same reason
_PATIENCE = 0.05  # seconds, for more of a pipe's opening to come


class Source:
    """A file, or standard input for the path `-`, with the options for reading it.

    An `eager` source does not wait for a full batch when a pipe pauses after a whole line.
    """

    def __init__(
        self, path: Path, reading: Reading, eager: bool = False, expected: Sequence[str] = ()
    ) -> None:
        self.path, self.reading, self._eager = path, reading, eager and os.name == "posix"
        self.expected = expected  # names of columns
        self.is_paused = False  # all that has come is read
        self.is_stdin = str(path) == "-"
        self.name = "standard input" if self.is_stdin else str(path)
        self.skipped = 0
        self.position = 0  # in the file as it is stored, for progress
        self._first_skipped = ""

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Open and unpack the file, with its start in `head`. Afterwards, report skipped rows."""
        with ExitStack() as self._closing:
            file = nullcontext(sys.stdin.buffer) if self.is_stdin else self.path.open("rb")
            self._file: IO[bytes] = self._closing.enter_context(file)
            self._stream: Any = self._file
            self._codec: str | None = None
            self._eager &= not self._file.seekable()
            self.head = self._read(_PATIENCE)
            if codec := codec_of(self.head):
                self._codec, self._eager, self.is_paused = codec, False, False
                self._stream = _unpacking(codec, _Rewound(self.head, self._file))
                self.head = self._read()
            yield
        if self.skipped:
            count = counted(self.skipped, "bad row")
            notices.warning("Skipped %s of %s, first in %s.", count, self.name, self._first_skipped)

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, from the first on. They can be read once."""
        yield self.head
        yield from iter(self._read, b"")

    def seekable(self) -> IO[bytes]:
        """The unpacked bytes as a file, for formats that are not read from front to back."""
        if not (self._codec or self.is_stdin) and self._file.seekable():
            self._file.seek(0)
            return self._file
        copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(self.chunks())
        copy.seek(0)
        return copy

    def error(self, line: int, cause: str, cure: str) -> DragpushError:
        """An error that names the file and the line."""
        return DragpushError(f"{self.name}, line {line}: {cause}. {cure}")

    def reject(self, line: int, cause: str, cure: str) -> None:
        """Stop at a broken row, or count it if the user would rather go on."""
        if not self.reading.skip_bad_rows:
            raise self.error(line, cause, f"{cure} --skip-bad-rows passes over such rows.")
        self._first_skipped = self._first_skipped or f"line {line}: {cause}"
        self.skipped += 1

    def reject_long(self, line: int, what: str) -> None:
        """Reject something that is over LONGEST_LINE."""
        cause = f"{what} is longer than the limit of {LONGEST_LINE:,} characters"
        self.reject(line, cause, "Split it.")

    def _read(self, patience: float = 0) -> bytes:
        try:
            chunk = self._arrived(patience) if self._eager else self._stream.read(CHUNK_SIZE)
        except (OSError, EOFError, zlib.error, zstd.ZstdError):
            if not self._codec:
                raise
            raise DragpushError(
                f"{self.name} is cut short or damaged, and does not unpack."
            ) from None
        self.position = self._file.tell() if self._file.seekable() else 0
        return bytes(chunk)

    def _arrived(self, patience: float) -> bytes:
        parts, room, self.is_paused = [], CHUNK_SIZE, False
        while room > 0 and not self.is_paused and (part := self._stream.read1(CHUNK_SIZE)):
            parts.append(part)
            room -= len(part)
            # A bracket alone does not yet show that this is JSON.
            if part.endswith(b"\n") and not (patience and part.strip() in (b"[", b"{")):
                self.is_paused = not select.select([self._stream], [], [], patience)[0]
        return b"".join(parts)


def _unpacking(codec: str, packed: io.RawIOBase) -> Any:
    stream = io.BufferedReader(packed)
    if codec == "gzip":
        return gzip.GzipFile(fileobj=stream)
    longest = {int(zstd.DecompressionParameter.window_log_max): 31}  # for --long=31
    return zstd.ZstdFile(stream, options=longest)


class _Rewound(io.RawIOBase):
    """A stream with the bytes put back that were read from it, since a pipe cannot seek."""

    def __init__(self, taken: bytes, rest: IO[bytes]) -> None:
        self._taken, self._rest = io.BytesIO(taken), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._taken.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def batched(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The items in lists of about BATCH_SIZE. The last may be empty."""
    batch, room = [], BATCH_SIZE
    for item in items:
        batch.append(item)
        if (room := room - size_of(item)) <= 0:
            yield batch
            batch, room = [], BATCH_SIZE
    yield batch
