"""Texts to scores, probabilities and answers."""

from array import array
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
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
)
from dragpush.decision.cascade import Gate, Joint, in_doubt, second_look
from dragpush.decision.drift import Baseline, Drift, Traffic, without_blanks
from dragpush.decision.probabilities import calibrated
from dragpush.decision.scoring import Scored, score
from dragpush.decision.thresholds import MinConfidence, Precisions, thresholds_for
from dragpush.execution.progress import tracked
from dragpush.execution.threads import Result, map_in_order
from dragpush.features.featurizer import BLOCK_BYTES, Featurizer, featurize
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import Encoded, Label, match_labels
from dragpush.inputs.texts import TextBlock, one_text
from dragpush.jit.arrays import Doubles, Flags, Floats, Ids, Integers
from dragpush.jit.bundle import Bundle, bound
from dragpush.jit.kernel import allocating_kernel
from dragpush.options import checked_threads
from dragpush.sparse.id_lists import IdLists, join_lists
from dragpush.sparse.table import Linear
from dragpush.text.folding import fold
from dragpush.text.tokens import split

Pairs = list[tuple[Label, float]]  # labels with their probabilities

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
        precisions: Precisions,
        baseline: Baseline | None,
        joint: Joint | None,
    ) -> None:
        self.names, self._featurizer, self._linear = labels, featurizer, linear
        self._policy, self.multilabel, self._precisions = policy, policy.multilabel, precisions
        self._baseline, self._joint = baseline, joint
        self._knowledge = known = featurizer.knowledge()
        gate = joint.gate if joint else Gate()
        self._compiled = _Compiled(
            featurizer.lexicon, featurizer.weighting, linear, known, policy, gate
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
            return self._compiled[_choose_for_few](*few)  # type: ignore[no-any-return]
        parts = self.map_scores(partial(choose, k=0), texts, threads, calibrates=False)
        return join_lists([IdLists(*part) for part in parts])

    def answers(self, texts: Documents, threads: int | None) -> Answers:
        """Each text's labels, with their probabilities."""
        if few := self._few(texts, threads):
            offsets, ids, probabilities, confidence, support = self._compiled[_answer_few](*few)
            return Answers(IdLists(offsets, ids), probabilities, confidence, support)
        return join_answers(self.map_scores(answer, texts, threads))

    def misses(self, texts: Documents, labels: Encoded, threads: int | None) -> Flags:
        """Which texts do not get exactly these labels."""
        return ~IdLists(*self.labels(texts, threads)).same_as(match_labels(labels, self.names).sets)

    def top(self, texts: Documents, threads: int | None, k: int) -> list[Pairs]:
        """Each text's k likeliest labels, as (label, probability) pairs."""
        names, k = self.names, k if k < len(self.names) else len(self.names)
        if few := self._few(texts, threads, k):
            found = self._compiled[_rank_few](*few)
            for own in found:
                for place, (label, share) in enumerate(own):
                    own[place] = names[label], share
            return found  # type: ignore[no-any-return]
        return self._pairs(self.map_scores(partial(answer, k=k), texts, threads))

    def answers_and_top(self, texts: list[str], k: int) -> tuple[Answers, Sequence[Pairs | None]]:
        """`answers` and, unless k is 0, `top`. An encoder reads each text once for both."""
        k = min(k, len(self.names))
        if not (k and self._joint):
            return self.answers(texts, None), self.top(texts, None, k) if k else [None] * len(texts)
        parts = self.map_scores(lambda s, p: (answer(s, p), answer(s, p, k=k)), texts, None)
        return join_answers([own for own, _ in parts]), self._pairs([top for _, top in parts])

    def probabilities(self, texts: Documents, threads: int | None) -> Doubles:
        """Texts × labels."""
        if few := self._few(texts, threads):
            return self._compiled[_probabilities_of_few](*few)  # type: ignore[no-any-return]
        tables = self.map_scores(probabilities_of, texts, threads)
        return np.concatenate([np.zeros((0, len(self.names))), *tables])

    def scores(self, texts: Documents, threads: int | None) -> Floats:
        """Texts × labels, before calibration."""
        if few := self._few(texts, threads):
            return self._compiled[_scores_of_few](*few)  # type: ignore[no-any-return]
        parts = self.map_scores(lambda scored, _: scored.scores, texts, threads, calibrates=False)
        return np.concatenate([np.zeros(0, np.float32), *parts]).reshape(-1, len(self.names))

    def map_scores(
        self,
        use: Callable[[Scored, Policy], Result],
        texts: Documents,
        threads: int | None,
        calibrates: bool = True,
    ) -> list[Result]:
        """For each block of texts, what `use` makes of its scores. Unless it `calibrates`, they
        need no evidence."""
        knowledge = self._knowledge
        if not (calibrates or self._joint):
            knowledge = knowledge._replace(support=knowledge.support[:0])
        workers = checked_threads(threads)

        def work(block: TextBlock) -> Result:
            rows = self._featurizer.transform(block)
            scored = score(rows, self._linear, knowledge)
            if self._joint is None:
                return use(scored, self._policy)
            return use(*second_look(self._joint, block, rows, scored, self._policy, workers))

        if isinstance(texts, str):
            return [work(one_text(texts))]
        documents = as_texts(texts)
        # Each document of a block has a score and a probability for every label.
        spans = documents.spans(BLOCK_BYTES, len(self.names) // 8, workers)
        results = map_in_order(lambda span: work(documents.block(span)), spans, workers)
        return list(tracked("Predicting", results, len(spans)))

    def traffic(self, labels: Ids, support: Floats, texts: Documents | None = None) -> Traffic:
        """What `drift` needs to know of some answers. Given the texts, it omits blank ones."""
        if self._baseline is None:
            return Traffic()
        return self._baseline.traffic(
            labels, support if texts is None else without_blanks(support, texts)
        )

    def drift(self, traffic: Traffic) -> Drift | None:
        """How the traffic compares with the held-out texts; None if there were none."""
        return self._baseline.drift(traffic, self.names) if self._baseline else None

    def threads_for(self, share: int, threads: int | None) -> int | None:
        """For one of a stream's batches: its `share`, unless an encoder makes it too long a job."""
        return threads if self._joint else share

    def needs_encoder(self, text: str) -> bool:
        """Whether the words are too unsure of this text to answer alone."""
        if self._joint is None:
            return False
        scored = score(self._featurizer.transform(one_text(text)), self._linear, self._knowledge)
        table = probabilities_of(scored, self._policy)
        return len(in_doubt(scored, table, self._joint.gate)) > 0

    def _pairs(self, parts: list[Answers]) -> list[Pairs]:
        (offsets, ids), shares = join_answers(parts)[:2]
        pairs = list(zip([self.names[at] for at in ids.tolist()], shares.tolist(), strict=True))
        return [pairs[start:stop] for start, stop in pairwise(offsets.tolist())]

    def _few(self, texts: Any, threads: Any, k: int = 0) -> tuple[bytes, bytes, int] | None:
        """If one compiled call can take the texts: their UTF-8, each size but the last, and k."""
        if self._featurizer.stemming:  # which runs in Python
            return None
        if threads is not None and not (type(threads) is int and threads > 0):
            return None
        text = texts[0] if type(texts) is list and len(texts) == 1 else texts
        if type(text) is str and len(text) <= _FEW_CHARACTERS:
            few = text.encode("utf-8", "surrogatepass"), b"", k
        elif type(texts) not in (list, tuple) or len(texts) > _FEW_TEXTS:
            return None
        elif set(map(type, texts)) == {str} and sum(map(len, texts)) <= _FEW_CHARACTERS:
            encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
            few = b"".join(encoded), array("q", map(len, encoded[:-1])).tobytes(), k
        else:
            return None
        return None if self._joint and self._compiled[_doubts_few](*few) else few


class _Compiled(dict[Any, Callable[[bytes, bytes, int], Any]]):
    """Each kernel for a few texts, bound to one model when it is first wanted."""

    def __init__(self, *model: Any) -> None:
        self._model = model

    def __missing__(self, kernel: Any) -> Callable[[bytes, bytes, int], Any]:
        return self.setdefault(kernel, bound(kernel, self._model, b"", b"", 0))


@allocating_kernel
def _score_few(bundle: Bundle, data: bytes, sizes: bytes) -> tuple[Scored, Policy]:
    lexicon, weighting, linear, knowledge, policy, _ = bundle.content
    lengths = np.frombuffer(sizes, np.int64)
    offsets = np.empty(len(lengths) + 2, np.int64)
    offsets[0], offsets[-1] = 0, len(data)
    for index in range(len(lengths)):
        offsets[index + 1] = offsets[index] + lengths[index]
    tokens = split(fold(TextBlock(np.frombuffer(data, np.uint8), offsets), lexicon.alphabet))
    return score(featurize(tokens, lexicon, weighting), linear, knowledge), policy


@allocating_kernel
def _choose_for_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Any:
    scored, policy = _score_few(bundle, data, sizes)
    return choose(scored, policy, k)


@allocating_kernel
def _answer_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Any:
    scored, policy = _score_few(bundle, data, sizes)
    table = calibrated(scored, policy.calibration, policy.priors)
    return answer_arrays(scored, policy, table, k)


@allocating_kernel
def _rank_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Any:
    # Python gets short lists sooner than it gets arrays.
    offsets, ids, shares, _, _ = _answer_few(bundle, data, sizes, k)
    return [
        [(ids[place], shares[place]) for place in range(offsets[text], offsets[text + 1])]
        for text in range(len(offsets) - 1)
    ]


@allocating_kernel
def _probabilities_of_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Doubles:
    scored, policy = _score_few(bundle, data, sizes)
    return calibrated(scored, policy.calibration, policy.priors).reshape(len(scored.best), -1)


@allocating_kernel
def _scores_of_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> Floats:
    scored = _score_few(bundle, data, sizes)[0]
    return scored.scores.reshape(len(scored.best), -1)


@allocating_kernel
def _doubts_few(bundle: Bundle, data: bytes, sizes: bytes, k: int) -> bool:
    scored, policy = _score_few(bundle, data, sizes)
    table = calibrated(scored, policy.calibration, policy.priors).reshape(len(scored.best), -1)
    return len(in_doubt(scored, table, bundle.content[5])) > 0
