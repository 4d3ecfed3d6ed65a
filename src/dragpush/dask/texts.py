"""Documents in the partitions of a cluster."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dragpush.dask.cluster import Cluster
from dragpush.execution.partitions import Partitioned, Partitions
from dragpush.inputs.arrow_texts import ArrowTexts, from_block
from dragpush.inputs.stored_texts import StoredTexts
from dragpush.inputs.texts import TextBlock, Texts
from dragpush.jit.arrays import Integers


@dataclass(frozen=True, eq=False)
class ClusterTexts(StoredTexts):
    """Texts that the workers hold. `places` number the rows of all partitions, and ascend."""

    cluster: Cluster
    partitions: list[object]  # a handle for the texts of each
    bounds: Integers

    def block(self, span: slice) -> TextBlock:
        rows = self.places[span]
        pieces = [self.cluster.result(handle)[0] for handle in self._pieces([rows])]
        return ArrowTexts.joined(pieces).block(slice(0, len(rows)))

    def partitioned(self, parts: list[list[Integers]], threads: int | None) -> Partitioned[Texts]:
        holdings = [
            self.cluster.submit(
                worker, _as_partitions, self._pieces([self.places[rows] for rows in own]), threads
            )
            for worker, own in enumerate(parts)
        ]
        return Partitioned(holdings, [list(map(len, own)) for own in parts], self.cluster)

    def _pieces(self, parts: list[Integers]) -> list[object]:
        """For each partition that holds any of these rows, a handle for its share of each part."""
        cuts = [np.searchsorted(rows, self.bounds) for rows in parts]
        pieces = []
        for place, (partition, first) in enumerate(zip(self.partitions, self.bounds, strict=False)):
            wanted = [
                rows[cut[place] : cut[place + 1]] - first
                for rows, cut in zip(parts, cuts, strict=True)
            ]
            if any(map(len, wanted)):
                pieces.append(self.cluster.submit(place, partial(_take_each, wanted), partition))
        return pieces


def packed(texts: Texts) -> ArrowTexts:
    """The texts in one buffer, from which rows are quick to take and to send."""
    texts.spans(2**30)  # which refuses a document that is too long
    if not len(texts):
        return from_block(TextBlock(np.zeros(0, np.uint8), np.zeros(1, np.int64)))
    return from_block(texts.block(slice(0, len(texts))))


def _take_each(wanted: list[Integers], texts: Texts) -> list[Texts]:
    return list(map(texts.take, wanted))


def _as_partitions(pieces: list[list[ArrowTexts]], threads: int | None) -> Partitions[Texts]:
    parts: list[Texts] = [packed(ArrowTexts.joined(list(own))) for own in zip(*pieces, strict=True)]
    return Partitions(parts.__getitem__, list(map(len, parts)), threads=threads)
