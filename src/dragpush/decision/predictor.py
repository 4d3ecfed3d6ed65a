"""Texts to scores, probabilities and answers."""

import math
from array import array
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from dragpush.decision.answers import (
    Answers,
    Policy,
    answer,
    answer_arrays,
    choose,
    join_answers,
    probabilities_of,
    spell_out,
)
from dragpush.decision.probabilities import calibrated
from dragpush.decision.scoring import Knowledge, Scored, score
from dragpush.decision.thresholds import MinConfidence, Precisions, thresholds_for
from dragpush.execution.progress import tracked
from dragpush.execution.threads import Result, map_in_order
from dragpush.features.featurizer import BLOCK_BYTES, Featurizer, featurize
from dragpush.features.usage import Usage, support_of
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import Label
from dragpush.inputs.texts import TextBlock, one_text
from dragpush.jit.arrays import Doubles, Floats, Ids, Integers
from dragpush.jit.bundle import Bundle, bound
from dragpush.jit.kernel import allocating_kernel
from dragpush.options import checked
from dragpush.sparse.id_lists import IdLists, join_lists
from dragpush.sparse.table import Linear
from dragpush.text.folding import fold
from dragpush.text.tokens import split

_FEW_TEXTS, _FEW_CHARACTERS = 128, 2**16  # too little work for a second thread


class Predictor:
    """Applies a model. A string counts as a list of one.

    Many texts go in blocks, on threads. A few go through the same kernels in one compiled call,
    because a call from Python for each step would take longer than the work.
    """

    def __init__(
        self,
        labels: list[Label],
        featurizer: Featurizer,
        linear: Linear,
        policy: Policy,
        usage: Usage,
        precisions: Precisions,
    ) -> None:
        self.names, self._featurizer, self._linear = labels, featurizer, linear
        self._policy, self.multilabel, self._precisions = policy, policy.multilabel, precisions
        self._knowledge = Knowledge(
            featurizer.lexicon.is_word, support_of(usage.moments), featurizer.words
        )

    def thresholds(
        self, min_confidence: MinConfidence | None, precision: float | None
    ) -> Doubles | None:
        """For each label, the probability that it needs; None if nothing is asked."""
        if min_confidence is None and precision is None:
            return None
        return thresholds_for(self.names, self._precisions, min_confidence or 0, precision)

    def labels(self, texts: Documents, threads: int | None) -> tuple[Integers, Ids]:
        """Each text's labels as in `IdLists`, without the cost of their probabilities."""
        if few := self._few(texts, threads):
            return self._labels_of_few(*few)  # type: ignore[no-any-return]
        return join_lists(
            self.map_scores(
                lambda scored, policy: IdLists(*choose(scored, policy, 0)), texts, threads
            )
        )

    def answers(self, texts: Documents, threads: int | None, k: int = 0) -> Answers:
        """Each text's labels or else its k likeliest, with their probabilities."""
        if few := self._few(texts, threads):
            offsets, ids, probabilities, confidence = self._answers_of_few(*few, k)
            return Answers(IdLists(offsets, ids), probabilities, confidence)
        return join_answers(self.map_scores(partial(answer, k=k), texts, threads))

    def probabilities(self, texts: Documents, threads: int | None) -> Doubles:
        """Texts × labels."""
        if few := self._few(texts, threads):
            return self._tables_of_few(*few, True)  # type: ignore[no-any-return]
        tables = self.map_scores(probabilities_of, texts, threads)
        return np.concatenate([np.zeros((0, len(self.names))), *tables])

    def scores(self, texts: Documents, threads: int | None) -> Floats:
        """Texts × labels, before calibration."""
        if few := self._few(texts, threads):
            return self._tables_of_few(*few, False).astype(np.float32)  # type: ignore[no-any-return]
        parts = self.map_scores(lambda scored, _: scored.scores, texts, threads)
        return np.concatenate([np.zeros(0, np.float32), *parts]).reshape(-1, len(self.names))

    def verdicts(
        self, texts: list[str], thresholds: Doubles | None
    ) -> list[tuple[Any, float | None, Any]]:
        """For each text: what is predicted, the confidence, and what is withheld."""
        answers = self.answers(texts, None)
        sure, withheld = (
            spell_out(lists, self.names, self.multilabel) for lists in answers.split(thresholds)
        )
        confidence = [None if math.isnan(each) else each for each in answers.confidence.tolist()]
        return list(zip(sure, confidence, [None if w == [] else w for w in withheld], strict=True))

    def map_scores(
        self, use: Callable[[Scored, Policy], Result], texts: Documents, threads: int | None
    ) -> list[Result]:
        """For each block of texts, what `use` makes of its scores."""

        def work(block: TextBlock) -> Result:
            rows = self._featurizer.transform(block)
            return use(score(rows, self._linear, self._knowledge), self._policy)

        if isinstance(texts, str):
            return [work(one_text(texts))]
        documents = as_texts(texts)
        # Each document of a block has a score and a probability for every label.
        spans = documents.spans(BLOCK_BYTES, overhead=len(self.names) // 8)
        workers = None if threads is None else checked("threads", threads)
        results = map_in_order(lambda span: work(documents.block(span)), spans, workers)
        return list(tracked("Predicting", results, len(spans)))

    def _few(self, texts: Any, threads: Any) -> tuple[bytes, bytes] | None:
        """If one compiled call can take the texts: their UTF-8, and each size but the last."""
        if self._featurizer.stemming:  # which runs in Python
            return None
        if threads is not None and not (type(threads) is int and threads > 0):
            return None
        text = texts[0] if type(texts) is list and len(texts) == 1 else texts
        if type(text) is str and len(text) <= _FEW_CHARACTERS:
            return text.encode("utf-8", "surrogatepass"), b""
        if type(texts) not in (list, tuple) or len(texts) > _FEW_TEXTS:
            return None
        if set(map(type, texts)) != {str} or sum(map(len, texts)) > _FEW_CHARACTERS:
            return None
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        return b"".join(encoded), array("q", map(len, encoded[:-1])).tobytes()

    def _bound(self, kernel: Any, *others: Any) -> Callable[..., Any]:
        featurizer = self._featurizer
        model = (
            featurizer.lexicon,
            featurizer.weighting,
            self._linear,
            self._knowledge,
            self._policy,
        )
        return bound(kernel, model, b"", b"", *others)

    @cached_property
    def _labels_of_few(self) -> Callable[..., Any]:
        return self._bound(_choose_for_few)

    @cached_property
    def _answers_of_few(self) -> Callable[..., Any]:
        return self._bound(_answer_few, 0)

    @cached_property
    def _tables_of_few(self) -> Callable[..., Any]:
        return self._bound(_tabulate_few, True)


@allocating_kernel
def _score_few(bundle: Bundle, data: bytes, sizes: bytes) -> tuple[Scored, Policy]:
    lexicon, weighting, linear, knowledge, policy = bundle.content
    lengths = np.frombuffer(sizes, np.int64)
    offsets = np.empty(len(lengths) + 2, np.int64)
    offsets[0], offsets[-1] = 0, len(data)
    for index in range(len(lengths)):
        offsets[index + 1] = offsets[index] + lengths[index]
    tokens = split(fold(TextBlock(np.frombuffer(data, np.uint8), offsets), lexicon.alphabet))
    return score(featurize(tokens, lexicon, weighting), linear, knowledge), policy


@allocating_kernel
def _choose_for_few(bundle: Bundle, data: bytes, sizes: bytes) -> Any:
    scored, policy = _score_few(bundle, data, sizes)
    return choose(scored, policy, np.int64(0))  # type: ignore[arg-type]


@allocating_kernel
def _answer_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Any:
    scored, policy = _score_few(bundle, data, sizes)
    return answer_arrays(scored, policy, calibrated(scored, policy.calibration, policy.priors), k)


@allocating_kernel
def _tabulate_few(bundle: Bundle, data: bytes, sizes: bytes, calibrates: bool) -> Doubles:
    scored, policy = _score_few(bundle, data, sizes)
    if calibrates:
        return calibrated(scored, policy.calibration, policy.priors).reshape(len(scored.best), -1)
    return scored.scores.astype(np.float64).reshape(len(scored.best), -1)
