"""Finds the tokens of folded text, a window at a time, and gives each a 64-bit key."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dragpush.inputs.texts import TextBlock
from dragpush.jit.arrays import Bytes, Flags, Ids, Integers, Keys, signed, unsigned
from dragpush.jit.intrinsics import (
    GOLDEN_RATIO,
    WINDOW,
    bytes_between,
    copy_window,
    count_ones,
    eight_bytes,
    folded_product,
    trailing_zeros,
)
from dragpush.jit.kernel import allocating_kernel, inline, kernel, loop
from dragpush.text.alphabet import Alphabet
from dragpush.text.folding import PADDING, SPACE, ascii_alphanumerics, first_entry
from dragpush.text.utf8 import decode_point

_BATCH = 16  # positions written per turn, wanted or not: few windows hold more tokens
# For each size up to 16, the two halves of a mask that keeps that many bytes.
_MASKS = np.array([divmod(2 ** (8 * size) - 1, 2**64)[::-1] for size in range(17)], np.uint64)
_SEED = unsigned(0x243F6A8885A308D3)  # π
_ONE, _LAST_BIT = unsigned(1), unsigned(63)


class Tokens(NamedTuple):
    """Token i is text[starts[i] : ends[i]]; document d has tokens offsets[d] to offsets[d + 1]."""

    text: Bytes
    starts: Ids
    ends: Ids
    keys: Keys
    offsets: Integers


@allocating_kernel
def split(folded: TextBlock) -> Tokens:
    """The tokens of folded text, with their keys."""
    most = _count_tokens(folded) + _BATCH
    starts, ends = np.empty(most, np.uint32), np.empty(most, np.uint32)
    offsets = np.empty(len(folded.offsets), np.int64)
    count = _find_bounds(folded, starts, ends, offsets)
    tokens = Tokens(folded.data, starts[:count], ends[:count], np.empty(count, np.uint64), offsets)
    _fill_keys(tokens)
    return tokens


def split_lists(lists: list[bytes]) -> Tokens:
    """The tokens of term lists, each as one document. A term list ends every term with a space."""
    data = np.frombuffer(bytearray().join([*lists, b" " * PADDING]), np.uint8)
    return split(TextBlock(data, np.cumsum([0, *map(len, lists)], dtype=np.int64)))


def first_entries(tokens: Tokens, alphabet: Alphabet) -> Ids:
    """The alphabet's entry for each token's first character."""
    entries = np.empty(len(tokens.keys), np.uint32)
    _fill_entries(tokens, alphabet, entries)
    return entries


@kernel
def _fill_entries(tokens: Tokens, alphabet: Alphabet, entries: Ids) -> None:
    for token in range(len(entries)):
        start, end = signed(tokens.starts[token]), signed(tokens.ends[token])
        entries[token] = first_entry(alphabet, tokens.text, start, end)


def count_digits(words: bytes) -> Ids:
    """For each term of a list, its digits in any script and all its characters: terms × 2."""
    data = np.frombuffer(words, np.uint8)
    counts = np.empty((np.count_nonzero(data == SPACE), 2), np.uint32)
    _count_digits(data, _digits(), counts)
    return counts


@cache
def _digits() -> Flags:
    return np.strings.isdecimal(np.arange(0x20000, dtype=np.uint32).view("U1"))


@kernel
def _count_digits(words: Bytes, is_digit: Flags, counts: Ids) -> None:
    at = word = digits = characters = signed(0)
    while word < len(counts):
        code, size = decode_point(words, at, len(words))
        counts[unsigned(word), 0], counts[unsigned(word), 1] = digits, characters
        goes_on = code != SPACE
        at, word, characters = at + size, word + (not goes_on), (characters + 1) * goes_on
        digits = (digits + is_digit[unsigned(min(code, len(is_digit) - 1))]) * goes_on


@allocating_kernel
def spell(tokens: Tokens, chosen: Ids) -> Bytes:
    """The chosen tokens as a term list."""
    size = 0
    for token in chosen:
        size += tokens.ends[token] - tokens.starts[token] + 1
    out = np.empty(size + WINDOW, np.uint8)
    _copy_tokens(tokens, chosen, out)
    return out[:size]


@loop
def _copy_tokens(tokens: Tokens, chosen: Ids, out: Bytes) -> None:
    to = 0
    for token in chosen:
        start = signed(tokens.starts[token])
        size = signed(tokens.ends[token] - tokens.starts[token])
        for done in range(0, size, WINDOW):
            copy_window(tokens.text, start + done, out, to + done)
        out[unsigned(to + size)] = SPACE
        to += size + 1


@inline
def _edges(data: Bytes, base: int, before: tuple[int, int]) -> tuple[int, int, tuple[int, int]]:
    """For a window: masks of the bytes where tokens start and just past where they end, and
    `before` for the next window."""
    words = ascii_alphanumerics(data, base) | bytes_between(data, base, 0x80, 0xFF)
    symbols = bytes_between(data, base, SPACE + 1, 0x7F) & ~words
    after_word = words << _ONE | before[0] >> _LAST_BIT
    after_symbol = symbols << _ONE | before[1] >> _LAST_BIT
    return words & ~after_word | symbols, after_word & ~words | after_symbol, (words, symbols)


@loop
def _count_tokens(folded: TextBlock) -> int:
    count, before = 0, (unsigned(0), unsigned(0))
    for base in range(0, folded.offsets[-1], WINDOW):
        starting, _, before = _edges(folded.data, base, before)
        count += count_ones(starting)
    return count


@loop
def _find_bounds(folded: TextBlock, starts: Ids, ends: Ids, offsets: Integers) -> int:
    started = ended = document = signed(0)
    before = (unsigned(0), unsigned(0))
    for base in range(0, folded.offsets[-1] + 1, WINDOW):
        starting, ending, before = _edges(folded.data, base, before)
        while document < len(offsets) and folded.offsets[document] < base + WINDOW:
            earlier = (_ONE << unsigned(folded.offsets[document] - base)) - _ONE
            offsets[document] = started + count_ones(starting & earlier)
            document += 1
        started = _append_positions(starting, base, starts, started)
        ended = _append_positions(ending, base, ends, ended)
    return started


@inline
def _append_positions(mask: int, base: int, out: Ids, count: int) -> int:
    stop = count + int(count_ones(mask))
    while mask:
        for step in range(_BATCH):
            out[unsigned(count + step)] = base + trailing_zeros(mask)
            mask &= mask - _ONE
        count += _BATCH
    return stop


@loop
def _fill_keys(tokens: Tokens) -> None:
    for token in range(len(tokens.keys)):
        at, end = signed(tokens.starts[token]), signed(tokens.ends[token])
        key = _stir(_SEED, tokens.text, at, end)
        for rest in range(at + 16, end, 16):
            key = _stir(key, tokens.text, rest, end)
        tokens.keys[token] = key


@inline
def _stir(key: int, text: Bytes, at: int, end: int) -> int:
    """Mix in up to 16 bytes, with no branch on how many: it would be mispredicted all the time."""
    size = unsigned(min(end - at, 16))
    key = folded_product(key ^ eight_bytes(text, at) & _MASKS[size, 0], GOLDEN_RATIO)
    return unsigned(folded_product(key ^ eight_bytes(text, at + 8) & _MASKS[size, 1], GOLDEN_RATIO))
