"""Text to scores."""

import numpy as np

from dragpush.decision.answers import Policy
from dragpush.decision.probabilities import calibrated
from dragpush.decision.scoring import Knowledge, Scored, score
from dragpush.features.folding import fold
from dragpush.features.lexicon import count_tokens
from dragpush.features.memory import Memory, support_of
from dragpush.features.tokens import split
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import weigh
from dragpush.inputs.texts import one_text, utf8_of
from dragpush.runtime.arrays import Doubles, Floats
from dragpush.runtime.bundle import Bundle, bound
from dragpush.runtime.kernel import allocating_kernel
from dragpush.runtime.table import Linear
from dragpush.runtime.text_block import TextBlock


class Scorer:
    def __init__(
        self, vectorizer: Vectorizer, linear: Linear, policy: Policy, memory: Memory
    ) -> None:
        lexicon = vectorizer.lexicon
        self._vectorizer, self._linear, self._policy = vectorizer, linear, policy
        self._knowledge = Knowledge(lexicon.is_word, support_of(memory.moments), lexicon.bounds[0])
        content = lexicon, vectorizer.weighting, linear, self._knowledge, policy
        self._in_one_call = bound(_score_text, content, b"")

    def block(self, texts: TextBlock) -> Scored:
        return score(self._vectorizer.transform(texts), self._linear, self._knowledge)

    def one(self, text: str) -> tuple[Floats, int, Doubles]:
        """The scores, the best label and the probabilities."""
        if self._vectorizer.stemming:  # which runs in Python
            scored, policy = self.block(one_text(text)), self._policy
            return (
                scored.scores,
                int(scored.best[0]),
                calibrated(scored, policy.calibration, policy.priors),
            )
        return self._in_one_call(utf8_of(text))  # type: ignore[no-any-return]


@allocating_kernel
def _score_text(bundle: Bundle, text: bytes) -> tuple[Floats, int, Doubles]:
    lexicon, weighting, linear, knowledge, policy = bundle.content
    offsets = np.empty(2, np.int64)
    offsets[0], offsets[1] = 0, len(text)
    tokens = split(fold(TextBlock(np.frombuffer(text, np.uint8), offsets), lexicon.alphabet))
    rows, misses = count_tokens(tokens, lexicon)
    weigh(rows, misses, weighting)
    scored = score(rows, linear, knowledge)
    return scored.scores, scored.best[0], calibrated(scored, policy.calibration, policy.priors)
