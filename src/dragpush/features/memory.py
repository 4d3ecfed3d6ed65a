"""What a model remembers of its training documents, so that updates can do without them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import Doubles, Floats
from dragpush.runtime.kernel import kernel
from dragpush.runtime.rows import Rows
from dragpush.runtime.shards import Shards, Shelf


class Memory(NamedTuple):
    moments: Floats  # terms × 2: each term's values summed over the documents, and their squares
    dropped: bytes  # a term list of words that selection left out, which are not to pass for new

    @property
    def mass(self) -> Floats:
        return self.moments[:, 1]


def moments_of(shards: Shards[Rows], terms: int) -> Floats:
    return shards.merged(partial(_moments_on, terms), np.add.reduce).astype(np.float32)


def _moments_on(terms: int, shelf: Shelf[Rows]) -> Doubles:
    moments = np.zeros((terms, 2))
    for rows in shelf:
        _add_moments(rows, moments)
    return moments


@kernel
def _add_moments(rows: Rows, moments: Doubles) -> None:
    for i in range(len(rows.terms)):
        moments[rows.terms[i], 0] += rows.values[i]
        moments[rows.terms[i], 1] += rows.values[i] * rows.values[i]
