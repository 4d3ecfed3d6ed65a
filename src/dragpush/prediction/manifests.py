"""A folder of outputs that remembers how each was made, so that a run can resume safely."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from dragpush.decision.drift import Traffic
from dragpush.errors import DragpushError
from dragpush.storage.atomic import replacing

_RECORDS, _MANIFEST, _SCORES = ".dragpush", ".receipt", ".scores"


class Provenance(msgspec.Struct, frozen=True):
    """All that an output depends on."""

    source: str
    source_state: tuple[int, ...]
    settings: str = msgspec.field(name="recipe")


class Manifest(msgspec.Struct, frozen=True):
    """The record of a finished output: its size and time, its row counts and its origin."""

    output_state: tuple[int, ...]
    counts: tuple[int, ...]
    provenance: Provenance = msgspec.field(name="making")
    traffic: Traffic = Traffic()


def provenance_of(source: Path, settings: str) -> Provenance:
    """What an output would depend on, if it were made now from this file with these settings."""
    # A tool that rewrites a file can put its time of modification back, but not its time of change.
    state = (*_state_of(source), source.stat().st_ctime_ns)
    return Provenance(source.resolve().as_uri(), state, settings)


class Output(NamedTuple):
    """One file in a folder of outputs, with the hidden record of how it was made."""

    folder: Path
    name: Path  # within the folder

    @property
    def path(self) -> Path:
        """Where the finished file goes."""
        return self.folder / self.name

    def manifest(self) -> Manifest | None:
        """The record of the file; None unless the file is there, just as it was written."""
        with suppress(OSError, msgspec.DecodeError):
            manifest = msgspec.json.decode((self._records / _MANIFEST).read_bytes(), type=Manifest)
            if manifest.output_state == _state_of(self.path):
                return manifest
        return None

    def check_free_for(self, provenance: Provenance) -> None:
        """Refuse to replace a file that was edited, or was made from another input."""
        manifest = self.manifest()
        if manifest is None and (self.path.exists() or self.path.is_symlink()):
            reason = "is not as predict wrote it"
        elif manifest and manifest.provenance.source != provenance.source:
            reason = "was made from another file"
        else:
            return
        raise DragpushError(
            f"{self.path} {reason}, and would be lost. Move it away, or name another folder."
        )

    def begin(self, provenance: Provenance) -> Path:
        """Clear away an outdated output and what a killed run left. Returns where to write."""
        self.check_free_for(provenance)
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self._records, ignore_errors=True)
        for folder in (self._records, self.path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        return self._draft

    def publish(self, provenance: Provenance, counts: tuple[int, ...], traffic: Traffic) -> None:
        """Put the draft in place, after its manifest, so that a kill leaves none without one."""
        manifest = Manifest(_state_of(self._draft), counts, provenance, traffic)
        with replacing(self._records / _MANIFEST) as stream:
            stream.write(msgspec.json.encode(manifest))
        self._draft.replace(self.path)

    @property
    def scores(self) -> "Output":
        """Where --keep-top keeps the scores of this output's input."""
        return Output(self.folder / _RECORDS / _SCORES, self.name)

    @property
    def _records(self) -> Path:
        return self.folder / _RECORDS / self.name

    @property
    def _draft(self) -> Path:
        return self._records / self.name.name


def outputs_in(folder: Path) -> Iterator[Output]:
    """The outputs that any run has written to the folder, and that are still there."""
    for manifest in sorted((folder / _RECORDS).rglob(_MANIFEST)):
        output = Output(folder, manifest.parent.relative_to(folder / _RECORDS))
        if output.path.exists():
            yield output


def _state_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
