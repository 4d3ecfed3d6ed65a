"""Text to tokens, and where each token stands in the text as the user wrote it."""

import numpy as np

from dragpush.inputs.texts import TextBlock, one_text
from dragpush.jit.arrays import Integers
from dragpush.text.alphabet import HANGUL, LETTER, MARK, Alphabet, character_kinds
from dragpush.text.folding import fold
from dragpush.text.stemming import Stemming
from dragpush.text.tokens import Tokens, split

Span = tuple[int, int]  # in characters, as for a slice


def scan(texts: TextBlock, alphabet: Alphabet, stemming: Stemming | None) -> Tokens:
    """The tokens of raw texts; with `stemming`, their stems without the stop words."""
    tokens = split(fold(texts, alphabet))
    return stemming.apply(tokens) if stemming else tokens


def located_tokens(
    text: str, alphabet: Alphabet, stemming: Stemming | None
) -> tuple[Tokens, Integers]:
    """A text's tokens, and the span of characters that each came from.

    The text is cut wherever no token can run across, and the parts are scanned one by one.
    """
    kinds = character_kinds(text, alphabet)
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
