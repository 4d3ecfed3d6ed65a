"""Text to scores."""

import numpy as np

from dragpush.decision.answers import Policy
from dragpush.decision.probabilities import calibrated
from dragpush.decision.scoring import Knowledge, Scored, score
from dragpush.features.featurizer import Featurizer
from dragpush.features.usage import Usage, support_of
from dragpush.features.vocabulary import count_tokens
from dragpush.features.weighting import weigh
from dragpush.inputs.texts import TextBlock, one_text, utf8_of
from dragpush.jit.arrays import Doubles, Floats
from dragpush.jit.bundle import Bundle, bound
from dragpush.jit.kernel import allocating_kernel
from dragpush.sparse.table import Linear
from dragpush.text.folding import fold
from dragpush.text.tokens import split


class Scorer:
    def __init__(
        self, featurizer: Featurizer, linear: Linear, policy: Policy, memory: Usage
    ) -> None:
        lexicon = featurizer.lexicon
        self._vectorizer, self._linear, self._policy = featurizer, linear, policy
        self._knowledge = Knowledge(lexicon.is_word, support_of(memory.moments), lexicon.bounds[0])
        content = lexicon, featurizer.weighting, linear, self._knowledge, policy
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
