"""Counts of terms that merge, and that keep only the commonest when they grow too long."""

from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Integers, Keys
from dragpush.sparse.key_index import number
from dragpush.text.tokens import spell, split_lists


class Tally(NamedTuple):
    keys: Keys
    counts: Integers
    spelling: bytes = b""  # a term list, unless the keys are phrases


def tally_size(tally: Tally) -> int:
    return len(tally.keys)


def merge_tallies(most: int, tallies: list[Tally]) -> Tally:
    keys = np.concatenate([tally.keys for tally in tallies])
    ids, firsts = number(keys, len(keys) // 2)[1:]
    counts = np.zeros(len(firsts), np.int64)
    np.add.at(counts, ids, np.concatenate([tally.counts for tally in tallies]))
    if len(counts) > most:
        least = np.partition(counts, -most)[-most]
        kept, ties = counts > least, np.flatnonzero(counts == least)
        # Of those that tie, the earliest have had the longest to prove themselves.
        kept[ties[len(ties) - (most - int(kept.sum())) :]] = True
        firsts, counts = firsts[kept], counts[kept]
    spellings = [tally.spelling for tally in tallies]
    spelling = spell(split_lists(spellings), firsts).tobytes() if any(spellings) else b""
    return Tally(keys[firsts], counts, spelling)
