"""Word pieces, which let a word borrow from others that are spelled like it."""

import numpy as np

from dragpush.inputs.texts import TextBlock
from dragpush.jit.arrays import Bytes, Ids, Integers, signed, unsigned
from dragpush.jit.intrinsics import WINDOW, copy_window
from dragpush.jit.kernel import allocating_kernel, inline, loop
from dragpush.text.alphabet import LETTER, Alphabet
from dragpush.text.folding import PADDING, SPACE, first_entry
from dragpush.text.tokens import Tokens, split

NO_PIECES = 0
GRAMS = 1  # every 4-gram of <word>
AFFIXES = 2  # the first 4 and 6 characters, and the last 5 of a long word: a third of the work

# Folded text has no capitals, so they can mark the ends of a word, and a shape of digits.
BEGIN, END, SHAPE = b"BES"
MARKERS = str.maketrans("BES", "<>#")
_LONGEST = 120  # bytes of a word that are cut up; more is not language
_MARKED_ROOM = _LONGEST + 2 + WINDOW


@allocating_kernel
def cut_pieces(words: Tokens, chosen: Ids, alphabet: Alphabet, style: int) -> Tokens:
    """The pieces of each chosen token, as a document of their own."""
    size = PADDING + 1
    for token in chosen:
        size += 6 * (min(signed(words.ends[token] - words.starts[token]), _LONGEST) + 3)
    out = TextBlock(np.empty(size, np.uint8), np.empty(len(chosen) + 1, np.int64))
    marked, bounds = np.empty(_MARKED_ROOM, np.uint8), np.empty(_MARKED_ROOM, np.int64)
    _write_pieces(words, chosen, alphabet, style, marked, bounds, out)
    return split(out)


@loop
def _write_pieces(
    words: Tokens,
    chosen: Ids,
    alphabet: Alphabet,
    style: int,
    marked: Bytes,
    bounds: Integers,
    out: TextBlock,
) -> None:
    to = signed(0)
    for place in range(len(chosen)):
        out.offsets[place] = to
        start, end = signed(words.starts[chosen[place]]), signed(words.ends[chosen[place]])
        if style == NO_PIECES or first_entry(alphabet, words.text, start, end) != LETTER:
            continue
        characters, has_digit = _mark(words.text, start, end, marked, bounds)
        for first in range(characters - 3 if style == GRAMS else 0):
            to = _append(marked, bounds[first], bounds[first + 4], out.data, to)
        for length in (4, 6):
            if style == AFFIXES and characters - 2 >= length:
                to = _append(marked, bounds[0], bounds[1 + length], out.data, to)
        if style == AFFIXES and characters - 2 >= 8:
            to = _append(marked, bounds[characters - 6], bounds[characters], out.data, to)
        if has_digit:
            for at in range(bounds[characters]):
                marked[at] = 0x30 if 0x30 <= marked[at] <= 0x39 else marked[at]
            marked[0] = SHAPE
            to = _append(marked, bounds[0], bounds[characters - 1], out.data, to)
    out.offsets[len(chosen)] = to
    for at in range(to, to + PADDING):
        out.data[unsigned(at)] = SPACE


@inline
def _mark(text: Bytes, start: int, end: int, marked: Bytes, bounds: Integers) -> tuple[int, bool]:
    """Write <word> and where each of its characters starts. Returns how many it has, and whether
    one is a digit."""
    end = min(end, start + _LONGEST)
    while end > start and text[unsigned(end)] & 0xC0 == 0x80:
        end -= 1
    marked[0], bounds[0] = BEGIN, 0
    characters, has_digit = 1, False
    for at in range(1, end - start + 1):
        byte = text[unsigned(start + at - 1)]
        marked[at], bounds[unsigned(characters)] = byte, at
        characters += byte & 0xC0 != 0x80
        has_digit |= (byte >= 0x30) & (byte <= 0x39)
    marked[end - start + 1] = END
    bounds[characters], bounds[characters + 1] = end - start + 1, end - start + 2
    return characters + 1, has_digit


@inline
def _append(marked: Bytes, start: int, end: int, out: Bytes, to: int) -> int:
    for done in range(0, end - start, WINDOW):
        copy_window(marked, start + done, out, to + done)
    out[unsigned(to + end - start)] = SPACE
    return to + end - start + 1
