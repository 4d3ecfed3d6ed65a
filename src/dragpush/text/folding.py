"""Rewrites text so that equal words have equal bytes, and finding them needs no Unicode.

In folded text a token is either a run of ASCII letters, digits and bytes above 127, or one ASCII
symbol. Everything else has become a space.
"""

import numpy as np

from dragpush.inputs.texts import TextBlock
from dragpush.jit.arrays import Bytes, Integers, signed, unsigned
from dragpush.jit.intrinsics import WINDOW, bytes_between, copy_lowercase, trailing_zeros
from dragpush.jit.kernel import allocating_kernel, inline, loop
from dragpush.text.alphabet import (
    CODE_POINTS,
    HANGUL,
    KIND_BITS,
    KIND_MASK,
    LENGTH_BITS,
    LENGTH_MASK,
    LETTER,
    MARK,
    REPLACED,
    SEPARATOR,
    UNSPACED,
    Alphabet,
)
from dragpush.text.utf8 import decode_point, encode_point, encoded_size

SPACE = signed(0x20)  # Numba compiles a callee again for each plain constant that it is given
PADDING = 2 * WINDOW  # spaces after folded text, so that whole windows can be read from it

_STEP_ROOM = WINDOW + 12 * LENGTH_MASK + PADDING  # the most that one step writes, and the padding
_MAX_MARKS = 30  # on one letter, as in Unicode's stream-safe format; bounds the sorting
_DOT_ABOVE, _SMALL_I = 0x0307, ord("i")


@allocating_kernel
def fold(texts: TextBlock, alphabet: Alphabet) -> TextBlock:
    """The texts case-folded and decomposed, with spaces for all that is no part of a token."""
    offsets = np.empty(len(texts.offsets), np.int64)
    capacity = 2 * (texts.offsets[-1] - texts.offsets[0]) + len(offsets) + 2 * _STEP_ROOM
    while capacity < 2**32:  # tokens are found by 32-bit positions
        out = np.empty(capacity, np.uint8)
        if _fold_texts(texts, alphabet, out, offsets):
            return TextBlock(out, offsets)
        capacity *= 2
    raise MemoryError


@inline
def ascii_alphanumerics(data: Bytes, at: int) -> int:
    """A mask whose bit i says that data[at + i] is an ASCII letter or digit."""
    digits, capitals = bytes_between(data, at, 0x30, 0x39), bytes_between(data, at, 0x41, 0x5A)
    return unsigned(digits | capitals | bytes_between(data, at, 0x61, 0x7A))


@loop
def _fold_texts(texts: TextBlock, alphabet: Alphabet, out: Bytes, offsets: Integers) -> bool:
    """False if `out` is too small."""
    data = texts.data
    out[0] = SPACE  # so that there is always a byte to look back at
    to = signed(1)
    for document in range(len(offsets) - 1):
        offsets[document] = to
        at, stop = texts.offsets[document], texts.offsets[document + 1]
        unspaced_end = signed(-1)
        while at < stop and to + _STEP_ROOM < len(out):
            if at + WINDOW <= len(data) and data[unsigned(at)] | data[unsigned(at + 1)] < 0x80:
                size = min(_fold_ascii(data, at, alphabet, out, to), stop - at)
                to += size
            else:
                code, size = decode_point(data, at, stop)
                entry = _entry(alphabet, code)
                if entry == LETTER:
                    to = encode_point(code, out, to)
                else:
                    to, unspaced_end = _append(code, entry, alphabet, out, to, unspaced_end)
            at += size
        if to + _STEP_ROOM >= len(out):
            return False
        out[to] = SPACE
        to += 1
    offsets[-1] = to
    for position in range(to, to + PADDING):
        out[unsigned(position)] = SPACE
    return True


@inline
def _fold_ascii(data: Bytes, at: int, alphabet: Alphabet, out: Bytes, to: int) -> int:
    """Fold a window at once. Returns how many bytes at its start were ASCII, and so are right."""
    kept = ascii_alphanumerics(data, at)
    for symbol in alphabet.ascii_symbols:
        kept |= bytes_between(data, at, symbol, symbol)
    copy_lowercase(data, at, kept, out, to)
    return int(trailing_zeros(bytes_between(data, at, 0x80, 0xFF)))


@inline
def _entry(alphabet: Alphabet, code: int) -> int:
    return signed(alphabet.entries[unsigned(min(code, CODE_POINTS - 1))])


@inline
def first_entry(alphabet: Alphabet, text: Bytes, start: int, end: int) -> int:
    """The alphabet's entry for the first character of a token."""
    return _entry(alphabet, decode_point(text, start, end)[0])


@inline
def _append(
    code: int, entry: int, alphabet: Alphabet, out: Bytes, to: int, unspaced_end: int
) -> tuple[int, int]:
    """Write what a character folds to. `unspaced_end` is where the last character of a script
    without spaces ended; it and `to` are returned as they stand afterwards."""
    replaced = entry & KIND_MASK == REPLACED
    first = entry >> (KIND_BITS + LENGTH_BITS)
    for part in range(entry >> KIND_BITS & LENGTH_MASK if replaced else 1):
        if replaced:
            code = signed(alphabet.replacements[first + part])
            entry = _entry(alphabet, code)
        kind = entry & KIND_MASK
        if kind == SEPARATOR:
            to = encode_point(SPACE, out, to)
        elif kind == LETTER or code < 0x80:
            to = encode_point(code, out, to)
        elif kind == HANGUL:
            to = _append_jamo(code, out, to)
        elif kind != MARK:
            to = encode_point(SPACE, out, encode_point(code, out, encode_point(SPACE, out, to)))
            if kind == UNSPACED:
                unspaced_end = to
        elif to == unspaced_end:
            to = _append_mark(code, entry, alphabet, out, to - 1)
            to = unspaced_end = encode_point(SPACE, out, to)
        else:
            to = _append_mark(code, entry, alphabet, out, to)
    return to, unspaced_end


@loop
def _append_jamo(syllable: int, out: Bytes, to: int) -> int:
    """Decompose a Hangul syllable (The Unicode Standard, section 3.12)."""
    index = syllable - 0xAC00
    to = encode_point(0x1161 + index % 588 // 28, out, encode_point(0x1100 + index // 588, out, to))
    return encode_point(0x11A7 + index % 28, out, to) if index % 28 else to


@loop
def _append_mark(code: int, entry: int, alphabet: Alphabet, out: Bytes, to: int) -> int:
    """Add a combining mark to the word that ends at `to`, in canonical order."""
    last = out[to - 1]
    if not (last >= 0x80 or 0x61 <= last <= 0x7A or 0x30 <= last <= 0x39):
        return to  # it sat on a space or a symbol
    if code == _DOT_ABOVE and last == _SMALL_I:
        return to  # Turkish İ folds to i and a second dot
    place = to
    for _ in range(_MAX_MARKS if entry != MARK else 0):  # combining class 0 never moves
        before = place - 1
        while out[before] & 0xC0 == 0x80:
            before -= 1
        earlier = _entry(alphabet, decode_point(out, before, place)[0])
        if earlier & KIND_MASK != MARK or earlier <= entry:
            break
        place = before
    size = encoded_size(code)
    for position in range(to - 1, place - 1, -1):
        out[position + size] = out[position]
    encode_point(code, out, place)
    return to + size
