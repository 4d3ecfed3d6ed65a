"""Documents that are kept outside this process's memory."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from dragpush.execution.partitions import Partitioned, Partitions
from dragpush.execution.spill import ScratchFile
from dragpush.inputs.documents import joined
from dragpush.inputs.texts import TextBlock, Texts
from dragpush.jit.arrays import Flags, Integers

_BYTES_PER_WRITE = 2**22


@dataclass(frozen=True, eq=False)
class StoredTexts(Texts):
    """Documents on disk or on a cluster. Only a few numbers for each are in memory."""

    places: Integers  # where each is kept
    lengths: Integers
    blanks: Flags
    workers: int  # that will share the work

    @abstractmethod
    def partitioned(self, parts: list[list[Integers]], threads: int | None) -> Partitioned[Texts]:
        """The documents in partitions. parts[worker][partition] lists the rows of each."""

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Integers) -> "StoredTexts":
        return replace(
            self, places=self.places[rows], lengths=self.lengths[rows], blanks=self.blanks[rows]
        )

    def blank(self) -> Flags:
        return self.blanks

    def sizes(self) -> Integers:
        return self.lengths

    def strings(self) -> list[str]:
        data, offsets = self.block(slice(0, len(self)))
        return [bytes(data[a:b]).decode("utf-8", "surrogatepass") for a, b in pairwise(offsets)]


@dataclass(frozen=True, eq=False)
class SpilledTexts(StoredTexts):
    """Documents in a temporary file, where `places` are their positions."""

    file: ScratchFile

    def block(self, span: slice) -> TextBlock:
        starts, offsets = self.places[span], np.append(0, np.cumsum(self.lengths[span]))
        runs = np.flatnonzero(np.diff(starts - offsets[:-1], prepend=-(2**62)))
        sizes = np.diff(offsets[runs], append=offsets[-1])
        data = self.file.read(zip(starts[runs].tolist(), sizes.tolist(), strict=True))
        return TextBlock(np.frombuffer(data, np.uint8), offsets)

    def partitioned(self, parts: list[list[Integers]], threads: int | None) -> Partitioned[Texts]:
        sizes = [list(map(len, worker)) for worker in parts]
        holdings = [
            Partitions(partial(self._partition, worker), counts, on_disk=True, threads=threads)
            for worker, counts in zip(parts, sizes, strict=True)
        ]
        return Partitioned(holdings, sizes)

    def _partition(self, parts: list[Integers], place: int) -> Texts:
        return self.take(parts[place])


class Collector:
    """Takes texts a batch at a time, and keeps them in memory until they exceed `room`."""

    def __init__(self, room: int) -> None:
        self._room, self._held = room, list[Texts]()
        self._file: ScratchFile | None = None
        self._lengths, self._blanks = list[Integers](), list[Flags]()

    def add(self, texts: Texts) -> None:
        """Append a batch, and move everything to a temporary file once the room is used up."""
        self._held.append(texts)
        self._room -= int(texts.sizes().sum())
        if self._room < 0:
            self._file = self._file or ScratchFile()
            while self._held:
                self._write(self._held.pop(0), self._file)

    def result(self) -> Texts:
        """All the texts that were added, in order."""
        if self._file is None:
            return joined(self._held)
        lengths = np.concatenate(self._lengths)
        return SpilledTexts(
            np.cumsum(lengths) - lengths, lengths, np.concatenate(self._blanks), 1, self._file
        )

    def _write(self, texts: Texts, file: ScratchFile) -> None:
        self._blanks.append(texts.blank())
        for span in texts.spans(_BYTES_PER_WRITE):
            data, offsets = texts.block(span)
            own = data[offsets[0] : offsets[-1]]
            file.write([(file.reserve(len(own)), own.data)])
            self._lengths.append(np.diff(offsets))


def stored_if_over(texts: Texts, room: int) -> Texts:
    """The texts, moved to a temporary file if they take more than `room` bytes."""
    if isinstance(texts, StoredTexts) or texts.sizes().sum() <= room:
        return texts
    collector = Collector(room)
    collector.add(texts)
    return collector.result()
