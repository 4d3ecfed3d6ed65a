"""A folder of outputs that remembers how each was made, so that a run can resume safely."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from dragpush.files.atomic import replacing
from dragpush.runtime.errors import DragpushError

_BOOKS, _RECEIPT = ".dragpush", ".receipt"


class Making(msgspec.Struct, frozen=True):
    """All that an output depends on."""

    source: str
    source_state: tuple[int, ...]
    recipe: str


class Receipt(msgspec.Struct, frozen=True):
    making: Making
    output_state: tuple[int, ...]
    counts: tuple[int, ...]


def making_of(source: Path, recipe: str) -> Making:
    # A tool that rewrites a file can put its time of modification back, but not its time of change.
    state = (*_state_of(source), source.stat().st_ctime_ns)
    return Making(source.resolve().as_uri(), state, recipe)


class Output(NamedTuple):
    folder: Path
    name: Path  # within the folder

    @property
    def path(self) -> Path:
        return self.folder / self.name

    def receipt(self) -> Receipt | None:
        """None unless the file is there, just as it was written."""
        with suppress(OSError, msgspec.DecodeError):
            receipt = msgspec.json.decode((self._books / _RECEIPT).read_bytes(), type=Receipt)
            if receipt.output_state == _state_of(self.path):
                return receipt
        return None

    def check_free_for(self, making: Making) -> None:
        receipt = self.receipt()
        if receipt is None and (self.path.exists() or self.path.is_symlink()):
            reason = "is not as predict wrote it"
        elif receipt and receipt.making.source != making.source:
            reason = "was made from another file"
        else:
            return
        raise DragpushError(
            f"{self.path} {reason}, and would be lost. Move it away, or name another folder."
        )

    def begin(self, making: Making) -> Path:
        """Clear away an outdated output and what a killed run left. Returns where to write."""
        self.check_free_for(making)
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self._books, ignore_errors=True)
        for folder in (self._books, self.path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        return self._draft

    def publish(self, making: Making, counts: tuple[int, ...]) -> None:
        """The receipt goes first, so that a kill never leaves an output without one."""
        with replacing(self._books / _RECEIPT) as stream:
            stream.write(msgspec.json.encode(Receipt(making, _state_of(self._draft), counts)))
        self._draft.replace(self.path)

    @property
    def _books(self) -> Path:
        return self.folder / _BOOKS / self.name

    @property
    def _draft(self) -> Path:
        return self._books / self.name.name


def outputs_in(folder: Path) -> Iterator[Output]:
    """Those that any run has written."""
    for receipt in sorted((folder / _BOOKS).rglob(_RECEIPT)):
        output = Output(folder, receipt.parent.relative_to(folder / _BOOKS))
        if output.path.exists():
            yield output


def _state_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
