"""A corpus in parts, so that the same code trains in memory, from disk and on a cluster.

One process holds a shelf of parts. A cluster has a shelf for each team, and a team is the work of
one worker. A corpus that fits in memory is one shelf with one part.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from dragpush.runtime.arrays import Flags, Integers
from dragpush.runtime.progress import tracked
from dragpush.runtime.spill import Spill, store
from dragpush.runtime.threads import map_in_order, usable_cores

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_AT_ONCE = 8  # parts in memory, however many cores there are
_LEAST_TO_MERGE = 2**20


@dataclass(frozen=True)
class Shelf(Generic[Part]):
    get: Callable[[int], Part]
    sizes: Sequence[int]  # the documents in each part
    on_disk: bool = False  # where what is made from these parts goes
    threads: int | None = None

    @staticmethod
    def holding(part: Result, documents: int) -> "Shelf[Result]":
        return Shelf([part].__getitem__, [documents])

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Part]:
        return map(self.get, range(len(self)))

    @property
    def spans(self) -> list[slice]:
        return _spans(self.sizes)

    def each(
        self, stage: str | None, work: Callable[..., Result], *others: Sequence[Any]
    ) -> Iterator[Result]:
        """work(part, *its items of `others`) for each part, in order."""

        def job(place: int) -> Result:
            return work(self.get(place), *(items[place] for items in others))

        workers = min(self.threads or usable_cores(), _MOST_AT_ONCE)
        results = map_in_order(job, range(len(self)), workers, ahead=1)
        return tracked(stage, results, len(self)) if stage and len(self) > 1 else results

    def mapped(self, stage: str | None, work: Callable[[Part], Result]) -> "Shelf[Result]":
        kept: Spill[Result] | dict[int, Result] = store(self.on_disk)
        for place, result in enumerate(self.each(stage, work)):
            kept[place] = result
        return Shelf(kept.__getitem__, self.sizes, self.on_disk, self.threads)


class Runner:
    """Runs jobs here and now. A cluster's returns handles, which later jobs take as arguments.

    A job must not change its arguments, because a cluster may run it again.
    """

    def submit(self, team: int, job: Callable[..., Any], *arguments: Any) -> Any:
        return job(*arguments)

    def share(self, value: Any) -> Any:
        """A handle for something that many jobs take."""
        return value

    def result(self, handle: Any) -> Any:
        return handle

    def merge(self, handles: list[Any], merge: Callable[[list[Any]], Any]) -> Any:
        """In pairs, so that no worker ever holds more than two."""
        stride = 1
        while len(handles) > 1:
            pairs = [handles[place : place + 2] for place in range(0, len(handles), 2)]
            stride *= 2
            handles = [
                self.submit(place * stride, merge, pair) if len(pair) == 2 else pair[0]
                for place, pair in enumerate(pairs)
            ]
        return handles[0]


@dataclass(frozen=True)
class Shards(Generic[Part]):
    shelves: list[Any]  # a handle for each team's
    sizes: list[list[int]]  # the documents in each part of each
    runner: Runner = field(default_factory=Runner)

    @staticmethod
    def whole(part: Result, documents: int) -> "Shards[Result]":
        return Shards([Shelf.holding(part, documents)], [[documents]])

    @property
    def is_whole(self) -> bool:
        return isinstance(self.shelves[0], Shelf) and list(map(len, self.sizes)) == [1]

    @property
    def spans(self) -> list[slice]:
        """Each team's documents."""
        return _spans(map(sum, self.sizes))

    def by_team(self, work: Callable[..., Any], *others: Sequence[Any]) -> list[Any]:
        """Handles for work(shelf, *the team's items of `others`)."""
        shared = self.runner.share(work)
        return [
            self.runner.submit(team, _apply, shared, shelf, *(items[team] for items in others))
            for team, shelf in enumerate(self.shelves)
        ]

    def merged(
        self,
        work: Callable[..., Result],
        merge: Callable[[list[Result]], Result],
        *others: Sequence[Any],
    ) -> Result:
        handle = self.runner.merge(self.by_team(work, *others), merge)
        return self.runner.result(handle)  # type: ignore[no-any-return]

    def over_marked(
        self,
        marks: Flags,
        work: Callable[[Iterator[tuple[Part, Integers]]], Result],
        merge: Callable[[list[Result]], Result],
    ) -> Result:
        """Like `merged`. The work gets each part with the places in it of the marked documents."""
        return self.merged(partial(_on_marked, work), merge, [marks[span] for span in self.spans])

    def mapped(self, stage: str | None, work: Callable[[Part], Result]) -> "Shards[Result]":
        teams = len(self.shelves)
        shelves = self.by_team(Shelf.mapped, [stage] * teams, [self.runner.share(work)] * teams)
        return Shards(shelves, self.sizes, self.runner)

    def local(self) -> Shelf[Part]:
        """All parts on one shelf in this process."""
        if len(self.shelves) == 1:
            return self.runner.result(self.shelves[0])  # type: ignore[no-any-return]
        kept, sizes = Spill[Part](), list[int]()
        for team, shelf in enumerate(self.shelves):
            for place, size in enumerate(self.sizes[team]):
                kept[len(sizes)] = self.runner.result(self.runner.submit(team, _part, shelf, place))
                sizes.append(size)
        return Shelf(kept.__getitem__, sizes, on_disk=True)


def merge_as_they_come(
    parts: Iterable[Result],
    merge: Callable[[list[Result]], Result],
    size: Callable[[Result], int],
    suffices: Callable[[Result], bool] = lambda _: False,
) -> Result:
    """Waits until the new parts match the total in size, which keeps the work linear."""
    pending: list[Result] = []
    for part in parts:
        pending.append(part)
        if sum(map(size, pending[1:])) >= max(size(pending[0]), _LEAST_TO_MERGE):
            pending = [merge(pending)]
            if suffices(pending[0]):
                break
    return merge(pending) if len(pending) > 1 else pending[0]


def _apply(work: Callable[..., Result], *arguments: Any) -> Result:
    return work(*arguments)


def _on_marked(work: Callable[..., Result], shelf: Shelf[Any], marks: Flags) -> Result:
    return work(zip(shelf, (np.flatnonzero(marks[span]) for span in shelf.spans), strict=True))


def _part(shelf: Shelf[Part], place: int) -> Part:
    return shelf.get(place)


def _spans(sizes: Iterable[int]) -> list[slice]:
    return [slice(*pair) for pair in pairwise([0, *accumulate(sizes)])]
