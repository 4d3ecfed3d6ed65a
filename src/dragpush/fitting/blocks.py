"""The training documents, as a learner gets them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dragpush.decision.scoring import score_chosen
from dragpush.learners.learner import Block
from dragpush.runtime.arrays import Flags, Floats
from dragpush.runtime.id_lists import IdLists
from dragpush.runtime.rows import Rows
from dragpush.runtime.shards import Shelf
from dragpush.runtime.table import Linear


@dataclass(frozen=True)
class Blocks:
    """Documents are shuffled only within a block, so each should be a fair sample."""

    rows: Shelf[Rows]
    labels: IdLists
    weights: Floats

    @staticmethod
    def whole(rows: Rows, labels: IdLists, weights: Floats) -> "Blocks":
        return Blocks(Shelf.holding(rows, len(weights)), labels, weights)

    def __iter__(self) -> Iterator[Block]:
        for number, span in enumerate(self.rows.spans):
            yield Block(self.rows.get(number), self.labels.part(span), self.weights[span], number)

    def only(self, marks: Flags) -> "Blocks":
        return replace(self, weights=self.weights * marks)

    def scores(self, marks: Flags | None, linear: Linear) -> Floats:
        """Marked documents × labels."""
        parts = [
            score_chosen(self.rows.get(number), np.flatnonzero(marks[span]), linear)
            for number, span in enumerate(self.rows.spans)
            if marks is not None
        ]
        return np.concatenate([np.zeros((0, len(linear.bias)), np.float32), *parts])
