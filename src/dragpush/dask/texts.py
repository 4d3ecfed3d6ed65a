"""Documents in the partitions of a cluster."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dragpush.dask.cluster import Cluster
from dragpush.inputs.arrow_texts import ArrowTexts, from_block
from dragpush.inputs.stored_texts import StoredTexts
from dragpush.inputs.texts import Texts
from dragpush.runtime.arrays import Integers
from dragpush.runtime.shards import Shards, Shelf
from dragpush.runtime.text_block import TextBlock


@dataclass(frozen=True, eq=False)
class ClusterTexts(StoredTexts):
    """`places` number the rows of all partitions, and ascend."""

    cluster: Cluster
    partitions: list[object]  # a handle for the texts of each
    bounds: Integers

    def block(self, span: slice) -> TextBlock:
        rows = self.places[span]
        pieces = [self.cluster.result(handle)[0] for handle in self._pieces([rows])]
        return ArrowTexts.joined(pieces).block(slice(0, len(rows)))

    def sharded(self, parts: list[list[Integers]], threads: int | None) -> Shards[Texts]:
        shelves = [
            self.cluster.submit(
                team, _shelved, self._pieces([self.places[rows] for rows in own]), threads
            )
            for team, own in enumerate(parts)
        ]
        return Shards(shelves, [list(map(len, own)) for own in parts], self.cluster)

    def _pieces(self, shards: list[Integers]) -> list[object]:
        """For each partition that has any, a handle for its part of each shard."""
        cuts = [np.searchsorted(rows, self.bounds) for rows in shards]
        pieces = []
        for place, (partition, first) in enumerate(zip(self.partitions, self.bounds, strict=False)):
            wanted = [
                rows[cut[place] : cut[place + 1]] - first
                for rows, cut in zip(shards, cuts, strict=True)
            ]
            if any(map(len, wanted)):
                pieces.append(self.cluster.submit(place, partial(_take_each, wanted), partition))
        return pieces


def packed(texts: Texts) -> ArrowTexts:
    """In one buffer, from which rows are quick to take and to send."""
    texts.spans(2**30)  # which refuses a document that is too long
    if not len(texts):
        return from_block(TextBlock(np.zeros(0, np.uint8), np.zeros(1, np.int64)))
    return from_block(texts.block(slice(0, len(texts))))


def _take_each(wanted: list[Integers], texts: Texts) -> list[Texts]:
    return list(map(texts.take, wanted))


def _shelved(pieces: list[list[ArrowTexts]], threads: int | None) -> Shelf[Texts]:
    shards: list[Texts] = [
        packed(ArrowTexts.joined(list(own))) for own in zip(*pieces, strict=True)
    ]
    return Shelf(shards.__getitem__, list(map(len, shards)), threads=threads)
