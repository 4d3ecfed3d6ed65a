"""Where each token stands in the text as the user wrote it."""

import numpy as np

from dragpush.features.alphabet import (
    CODE_POINTS,
    HANGUL,
    KIND_BITS,
    KIND_MASK,
    LENGTH_BITS,
    LENGTH_MASK,
    LETTER,
    MARK,
    REPLACED,
    Alphabet,
)
from dragpush.features.stemming import Stemming
from dragpush.features.tokens import Tokens
from dragpush.features.vectorizer import scan
from dragpush.inputs.texts import one_text
from dragpush.runtime.arrays import Integers
from dragpush.runtime.text_block import TextBlock

Span = tuple[int, int]  # in characters, as for a slice


def located_tokens(
    text: str, alphabet: Alphabet, stemming: Stemming | None
) -> tuple[Tokens, Integers]:
    """The tokens, and a span for each.

    The text is cut wherever no token can run across, and the parts are scanned one by one.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    entries = alphabet.entries[np.minimum(codes, CODE_POINTS - 1)]
    kinds, replaced = entries & KIND_MASK, np.flatnonzero(entries & KIND_MASK == REPLACED)
    places = entries[replaced] >> KIND_BITS
    first_parts = alphabet.entries[alphabet.replacements[places >> LENGTH_BITS]] & KIND_MASK
    kinds[replaced] = np.where(places & LENGTH_MASK, first_parts, MARK)  # invisible, like a mark

    bases = np.flatnonzero(kinds != MARK)
    in_word = (kinds[bases] == LETTER) | (kinds[bases] == HANGUL)
    continues = np.append(False, in_word[1:] & in_word[:-1])[: len(bases)]
    cuts = np.append(bases[~continues], len(text))
    data = one_text(text).data
    byte_starts = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    tokens = scan(TextBlock(data, byte_starts[cuts]), alphabet, stemming)
    parts = np.repeat(np.arange(len(cuts) - 1), np.diff(tokens.offsets))
    spans = cuts[parts[:, None] + (0, 1)]
    return tokens._replace(offsets=np.array([0, len(spans)])), spans
