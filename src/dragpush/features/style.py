"""What each value of `features` stands for."""

from typing import NamedTuple

import numpy as np

from dragpush.inputs.texts import Texts
from dragpush.options import Features
from dragpush.text.alphabet import Symbols, current_alphabet
from dragpush.text.folding import fold
from dragpush.text.pieces import AFFIXES, GRAMS, NO_PIECES
from dragpush.text.tokens import split


class Style(NamedTuple):
    """Which symbols, word pieces and phrases become terms besides the words."""

    symbols: Symbols
    pieces: int = NO_PIECES  # with pieces come phrases and class-aware weights
    piece_length: float = 0.0
    phrase_documents: int = 0  # how many documents must have a phrase


PAPER = Style("none")
WORDS = Style("meaningful")
# A short text needs every clue. On long ones the leaner set is as good and half the work.
SHORT = Style("all", GRAMS, piece_length=1.4, phrase_documents=2)
LONG = Style("meaningful", AFFIXES, piece_length=1.0, phrase_documents=3)

_LONG_TEXT_WORDS = 50
_SAMPLE = 64


def style_for(features: Features, texts: Texts) -> Style:
    """The style for the `features` option. For "auto", the texts' mean length decides."""
    if features != "auto":
        return PAPER if features == "paper" else WORDS
    sample = texts.take(np.arange(0, len(texts), 1 + len(texts) // _SAMPLE))
    alphabet = current_alphabet(LONG.symbols)
    blocks = (split(fold(sample.block(span), alphabet)) for span in sample.spans(2**20))
    lengths = np.concatenate([np.diff(tokens.offsets) for tokens in blocks])
    return LONG if lengths.mean() > _LONG_TEXT_WORDS else SHORT
