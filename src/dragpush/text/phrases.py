"""Pairs of neighbouring words and, in alphabets written without spaces, runs of three.

A phrase is a 64-bit code made of its words' ids, so it needs no spelling of its own.
"""

import numpy as np

from dragpush.jit.arrays import Flags, Ids, Integers, Keys, signed, unsigned
from dragpush.jit.kernel import allocating_kernel, kernel, loop
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.key_index import number

# A pair has two fields of 31 bits. A run has three of 20, and bit 62 set.
_PAIR_BITS, _RUN_BITS, _RUN = 31, 20, 1 << 62
EDGE = 2**_PAIR_BITS - 1  # stands for the start or the end of a text


@allocating_kernel
def phrase_codes(words: IdLists, joins: Flags) -> tuple[Integers, Keys]:
    """Each document's phrases, as offsets and codes. `joins` says which words form runs."""
    offsets = np.empty(len(words.offsets), np.int64)
    codes = np.empty(2 * len(words.ids) + len(offsets), np.uint64)
    _write_codes(words, joins, offsets, codes)
    return offsets, codes[: offsets[-1]]


@loop
def _write_codes(words: IdLists, joins: Flags, offsets: Integers, codes: Keys) -> None:
    count = offsets[0] = 0
    for document in range(1, len(offsets)):
        earlier = previous = signed(EDGE)
        run = 0
        for position in range(words.offsets[document - 1], words.offsets[document]):
            word = signed(words.ids[unsigned(position)])
            codes[unsigned(count)] = previous << _PAIR_BITS | word
            count += 1
            run = run + 1 if word < min(len(joins), 2**_RUN_BITS) and joins[unsigned(word)] else 0
            if run >= 3:
                codes[count] = _RUN | (earlier << _RUN_BITS | previous) << _RUN_BITS | word
                count += 1
            earlier, previous = previous, word
        if previous != EDGE:
            codes[count] = previous << _PAIR_BITS | EDGE
            count += 1
        offsets[document] = count


def located_phrases(words: Ids, joins: Flags) -> tuple[Keys, Integers, Integers]:
    """One document's phrases, each with the positions of its first word and its last."""
    codes = phrase_codes(IdLists(np.array([0, len(words)]), words), joins)[1]
    is_run = codes >= _RUN
    lasts = np.cumsum(~is_run) - 1  # a run follows the pair that ends with the same word
    return codes, np.maximum(lasts - 1 - is_run, 0), np.minimum(lasts, len(words) - 1)


def sightings(words: IdLists, joins: Flags, enough: int) -> Keys:
    """Each phrase once for each document that has it, but no more than `enough` times."""
    offsets, codes = phrase_codes(words, joins)
    _, ids, firsts = number(codes, len(codes) // 2)
    tallies = np.zeros((len(firsts), 2), np.uint32)
    return codes[: _keep_sightings(IdLists(offsets, ids), enough, tallies, codes)].copy()


@kernel
def _keep_sightings(phrases: IdLists, enough: int, tallies: Ids, codes: Keys) -> int:
    """`tallies` holds each phrase's latest document and its sightings so far."""
    kept = 0
    for document in range(1, len(phrases.offsets)):
        for position in range(phrases.offsets[document - 1], phrases.offsets[document]):
            phrase = phrases.ids[unsigned(position)]
            counts = (tallies[phrase, 0] != document) & (tallies[phrase, 1] < enough)
            tallies[phrase, 0] = document
            tallies[phrase, 1] += counts
            codes[unsigned(kept)] = codes[unsigned(position)]
            kept += counts
    return kept


def words_of(codes: Keys) -> Integers:
    """Phrases × 3 word ids. A pair has -1 in the first place."""
    numbers = codes.astype(np.int64)[:, None]
    pairs = numbers >> [0, _PAIR_BITS, 0] & EDGE | [-1, 0, 0]
    runs = numbers >> [2 * _RUN_BITS, _RUN_BITS, 0] & 2**_RUN_BITS - 1
    return np.asarray(np.where(numbers & _RUN, runs, pairs))


def within(codes: Keys, words: int) -> Flags:
    """Which phrases have no other words than the first so many."""
    first, second = codes >> _PAIR_BITS, codes & EDGE
    known: Flags = ((first < words) | (first == EDGE)) & ((second < words) | (second == EDGE))
    runs = np.flatnonzero(codes >= _RUN)
    known[runs] = (words_of(codes[runs]) < words).all(axis=1)
    return known


def renumbered(codes: Keys, new_ids: Ids) -> Keys:
    """The same phrases after their words got new ids."""
    codes = codes.copy()
    _renumber(codes.view(np.int64), new_ids)
    return codes


@kernel
def _renumber(codes: Integers, new_ids: Ids) -> None:
    for place, code in enumerate(codes):
        fields, bits = (3, _RUN_BITS) if code & _RUN else (2, _PAIR_BITS)
        codes[place] = code & _RUN
        for field in range(fields):
            word = code >> field * bits & (1 << bits) - 1
            codes[place] |= (word if word == EDGE else signed(new_ids[word])) << field * bits
