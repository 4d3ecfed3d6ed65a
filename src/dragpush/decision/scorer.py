"""Text to scores."""

import numpy as np

from dragpush.decision.scoring import Scored, score
from dragpush.features.folding import fold
from dragpush.features.lexicon import count_tokens
from dragpush.features.tokens import split
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import weigh
from dragpush.inputs.texts import one_text, utf8_of
from dragpush.runtime.arrays import Floats
from dragpush.runtime.bundle import Bundle, bound
from dragpush.runtime.kernel import allocating_kernel
from dragpush.runtime.table import Linear
from dragpush.runtime.text_block import TextBlock


class Scorer:
    def __init__(self, vectorizer: Vectorizer, linear: Linear) -> None:
        self._vectorizer, self._linear = vectorizer, linear
        self._in_one_call = bound(
            _score_text, (vectorizer.lexicon, vectorizer.weighting, linear), b""
        )

    def block(self, texts: TextBlock) -> Scored:
        rows = self._vectorizer.transform(texts)
        return score(rows, self._linear, self._vectorizer.lexicon.is_word)

    def one(self, text: str) -> tuple[Floats, int, float]:
        if self._vectorizer.stemming:  # which runs in Python
            scores, best, familiarity = self.block(one_text(text))
            return scores, int(best[0]), float(familiarity[0])
        return self._in_one_call(utf8_of(text))  # type: ignore[no-any-return]


@allocating_kernel
def _score_text(bundle: Bundle, text: bytes) -> tuple[Floats, int, float]:
    lexicon, weighting, linear = bundle.content
    offsets = np.empty(2, np.int64)
    offsets[0], offsets[1] = 0, len(text)
    tokens = split(fold(TextBlock(np.frombuffer(text, np.uint8), offsets), lexicon.alphabet))
    rows, misses = count_tokens(tokens, lexicon)
    weigh(rows, misses, weighting)
    scores, best, familiarity = score(rows, linear, lexicon.is_word)
    return scores, best[0], familiarity[0]
