"""Ranks a pile by a query, and by which of its texts were marked relevant or not."""

import numpy as np

from dragpush.encoders.encoder import Encoder
from dragpush.features.embedding import beside
from dragpush.inputs.texts import ListTexts, Texts
from dragpush.jit.arrays import Floats, Integers
from dragpush.learners.exact import Ascent, AscentRule
from dragpush.learners.learner import Block, Task
from dragpush.options import Feedback
from dragpush.search.index import Index
from dragpush.sparse.id_lists import one_each
from dragpush.sparse.rows import Row, take_rows
from dragpush.sparse.table import Linear, zero_table

_ENOUGH_OF_EACH = 3  # marks, from which a classifier does better than Rocchio's formula
_PRESUMED_IRRELEVANT = 100  # unread rows, which show the classifier what the pile is like
_PRIOR_LENGTH, _COST, _PASSES = 2.0, 0.25, 2
_ENCODER_WEIGHT = 0.7


class Relevance:
    """Scores depend on the marks alone, so a resumed review goes on as it would have."""

    def __init__(
        self, texts: Texts, index: Index, query: str, encoder: Encoder | None, threads: int | None
    ) -> None:
        self._index, self._query = index, query
        # Without an encoder, vectors have no columns.
        self._vectors, self._asked = np.zeros((len(texts), 0), np.float32), np.zeros(0, np.float32)
        if encoder:
            vectors, asked = (encoder.encode(t, threads) for t in (texts, ListTexts([query])))
            mean = vectors.mean(axis=0)
            self._vectors, self._asked = ((v - mean) * _ENCODER_WEIGHT for v in (vectors, asked[0]))

    def scores(self, relevant: Integers, irrelevant: Integers) -> Floats:
        """For each text, a number that is higher the likelier it is to be relevant."""
        feedback, vectors = Feedback(), self._vectors
        words = self._index.rocchio(self._query, relevant, irrelevant, feedback)[1]
        meaning = feedback.kappa * self._asked
        for rows, weight in ((relevant, feedback.lambda_), (irrelevant, -feedback.mu)):
            meaning = meaning + weight / max(len(rows), 1) * vectors[rows].sum(axis=0)
        if min(len(relevant), len(irrelevant)) >= _ENOUGH_OF_EACH:
            words, meaning = self._classifier(words, meaning, relevant, irrelevant)
        scores = self._index.scores(words)
        if len(meaning):  # einsum reads past the end of an empty array, and may find a NaN there
            scores += np.einsum("nd,d->n", vectors, meaning)
        return scores

    def _classifier(
        self, words: Row, meaning: Floats, relevant: Integers, irrelevant: Integers
    ) -> tuple[Row, Floats]:
        """Exact DragPushing, regularised towards Rocchio's query."""
        index, random = self._index, np.random.default_rng(len(relevant) + len(irrelevant))
        presumed = random.integers(len(index), size=min(_PRESUMED_IRRELEVANT, len(index) // 10))
        chosen = np.concatenate([relevant, irrelevant, np.setdiff1d(presumed, relevant)])
        labels = one_each(np.where(np.arange(len(chosen)) < len(relevant), 0, -1))
        rows = take_rows(index.rows, chosen)
        if len(meaning):
            rows = beside(index.terms, 1.0, 0 * meaning, rows, self._vectors[chosen])
        block = Block(rows, labels, np.ones(len(chosen), np.float32))

        table = zero_table(index.terms + len(meaning), 1)
        weights: Floats = table.matrix[:, 0]
        weights[words.terms], weights[index.terms :] = words.values, meaning
        weights *= _PRIOR_LENGTH / (np.linalg.norm(np.append(words.values, meaning)) or 1)
        task = Task(table.terms, 1, True, np.ones(1, np.float32))
        ascent = Ascent(task, AscentRule(_COST, 0.01), _PASSES)
        linear = Linear(table, np.full(1, -1, np.float32))
        for _ in range(_PASSES):
            ascent.step(linear, block, random.permutation(len(chosen)))
        terms = np.flatnonzero(weights[: index.terms])
        return Row(terms.astype(np.uint32), weights[terms]), weights[index.terms :]
