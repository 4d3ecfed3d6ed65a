"""A hash table that numbers 64-bit keys in the order in which they first appear."""

from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import NO_ID, Ids, Keys, signed, unsigned
from dragpush.runtime.intrinsics import prefetch
from dragpush.runtime.kernel import allocating_kernel, inline, loop

_SLOTS_PER_KEY = 4  # at least; a second probe is a mispredicted branch, so keep them rare
_LOOKAHEAD = 16


class KeyIndex(NamedTuple):
    slots: Ids  # a key's id, or NO_ID; a power of two of them, probed linearly
    keys: Keys  # by id


@allocating_kernel
def number(keys: Keys, expected: int) -> tuple[KeyIndex, Ids, Ids]:
    """An index of the distinct keys, each key's id, and each id's first position.

    `expected` is a guess at how many are distinct, which only affects speed.
    """
    ids, firsts = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint32)
    distinct = np.empty(len(keys), np.uint64)
    size = 64
    while size < _SLOTS_PER_KEY * expected:
        size *= 2
    done = count = signed(0)
    while True:
        index = KeyIndex(np.empty(size, np.uint32), distinct)
        _rebuild(index, count)
        done, count = _number_until_full(index, count, keys, done, ids, firsts)
        if done == len(keys):
            return KeyIndex(index.slots, distinct[:count]), ids, firsts[:count]
        size *= 2


@allocating_kernel
def find(index: KeyIndex, keys: Keys) -> Ids:
    """Each key's id, or NO_ID."""
    ids = np.empty(len(keys), np.uint32)
    _find_all(index, keys, ids)
    return ids


@inline
def _slot_of(index: KeyIndex, key: int) -> int:
    """The slot that holds the key, or the empty one where it belongs."""
    mask = unsigned(len(index.slots) - 1)
    slot = key & mask
    while index.slots[slot] != NO_ID and index.keys[index.slots[slot]] != key:
        slot = (slot + unsigned(1)) & mask
    return slot


@inline
def _look_ahead(index: KeyIndex, keys: Keys, position: int) -> None:
    coming = keys[unsigned(min(position + _LOOKAHEAD, len(keys) - 1))]
    prefetch(index.slots, coming & unsigned(len(index.slots) - 1))


@loop
def _find_all(index: KeyIndex, keys: Keys, ids: Ids) -> None:
    for position in range(len(keys)):
        _look_ahead(index, keys, position)
        ids[position] = index.slots[_slot_of(index, keys[position])]


@loop
def _rebuild(index: KeyIndex, count: int) -> None:
    for slot in range(len(index.slots)):
        index.slots[slot] = NO_ID
    for known in range(count):
        index.slots[_slot_of(index, index.keys[known])] = known


@loop
def _number_until_full(
    index: KeyIndex, count: int, keys: Keys, done: int, ids: Ids, firsts: Ids
) -> tuple[int, int]:
    for position in range(max(done, signed(0)), len(keys)):
        _look_ahead(index, keys, position)
        slot = _slot_of(index, keys[position])
        if index.slots[slot] == NO_ID:
            if count * _SLOTS_PER_KEY >= len(index.slots):
                return signed(position), count
            index.slots[slot] = count
            index.keys[unsigned(count)] = keys[position]
            firsts[unsigned(count)] = position
            count += 1
        ids[position] = index.slots[slot]
    return signed(len(keys)), count
