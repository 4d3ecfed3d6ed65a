"""What a method must offer, and the blocks that it learns from."""

from typing import NamedTuple, Protocol

from dragpush.runtime.arrays import Floats, Ids, Integers
from dragpush.runtime.rows import Rows
from dragpush.runtime.table import Linear


class Shape(NamedTuple):
    terms: int
    labels: int


class Block(NamedTuple):
    """Some training documents. A learner sees one block at a time, and may see it again."""

    rows: Rows
    labels: Ids
    weights: Floats


class Learner(Protocol):
    def start(self, block: Block) -> None:
        """Gather what adds up over documents, such as centroids. Called once for each block."""

    def next_pass(self) -> bool:
        """Prepare a pass over all blocks, or return False if none is needed."""

    def step(self, block: Block, visits: Integers) -> None:
        """Learn from these rows of the block, in this order. A pass visits each row once."""

    def finish(self) -> Linear: ...
