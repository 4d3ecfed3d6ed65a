"""Counts of terms that merge, and that keep only the commonest when they grow too long."""

from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Bytes, Ids, Integers, Keys
from dragpush.sparse.key_index import number
from dragpush.text.tokens import Tokens, spell, split_lists


class Tally(NamedTuple):
    """Distinct terms, and how many documents have each."""

    keys: Keys
    counts: Integers
    # A term list; phrases have none. An array, because a spill would keep `bytes` in memory.
    spelling: Bytes = np.zeros(0, np.uint8)


def tally_tokens(most: int, tokens: Tokens, counts: Integers) -> Tally:
    """Add up the counts of equal tokens, and keep the `most` commonest."""
    firsts, totals = _commonest(most, tokens.keys, counts)
    return Tally(tokens.keys[firsts], totals, spell(tokens, firsts))


def count_repeats(keys: Keys, least: int) -> tuple[Keys, Integers]:
    """The keys that occur at least `least` times, ascending, and how often. Sorts in place."""
    keys.sort()
    later = keys[least - 1 :]
    repeats = later.compress(later == keys[: len(later)])
    starts = np.flatnonzero(np.diff(repeats, prepend=~repeats[:1]) != 0)
    return repeats[starts], np.diff(starts, append=len(repeats)) + (least - 1)


def merge_tallies(most: int, tallies: list[Tally]) -> Tally:
    """Add up tallies, and keep the `most` commonest terms in order of first appearance."""
    if len(tallies) == 1 and len(tallies[0].keys) <= most:
        return tallies[0]
    keys, counts, spelling = map(np.concatenate, zip(*tallies, strict=True))
    if len(spelling):
        return tally_tokens(most, split_lists([spelling.tobytes()]), counts)
    firsts, totals = _commonest(most, keys, counts)
    return Tally(keys[firsts], totals)


def _commonest(most: int, keys: Keys, counts: Integers) -> tuple[Ids, Integers]:
    """The first position and the total count of each key that is kept."""
    ids, firsts = number(keys, len(keys) // 2)[1:]
    totals = np.zeros(len(firsts), np.int64)
    np.add.at(totals, ids, counts)
    if len(totals) <= most:
        return firsts, totals
    least = np.partition(totals, -most)[-most]
    kept, ties = totals > least, np.flatnonzero(totals == least)
    # Of those that tie, the earliest have had the longest to prove themselves.
    kept[ties[len(ties) - (most - int(kept.sum())) :]] = True
    return firsts[kept], totals[kept]
