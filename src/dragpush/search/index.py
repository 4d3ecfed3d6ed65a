"""Ranked search with Rocchio's relevance feedback (Gkanogiannis and Kalamboukis 2008, eq. 3)."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from dragpush.errors import DragpushError
from dragpush.features.corpus import count_corpus
from dragpush.features.fit import weigh_corpus
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.texts import one_text
from dragpush.jit.arrays import Floats, Integers
from dragpush.jit.kernel import kernel
from dragpush.options import Feedback, Options, checked
from dragpush.sparse.operations import transposed
from dragpush.sparse.rows import Row, Rows, row_at

_STRIPE = 1024


class Index:
    """Texts, ready to be searched. Rows count from 0. Threads may share an index.

    Words are stemmed and stop words dropped in `language`; None keeps every word as it is.
    """

    def __init__(
        self, texts: Documents, *, language: str | None = "english", threads: int | None = None
    ) -> None:
        options = Options(features="words", language=language, threads=threads)
        corpus = count_corpus(as_texts(texts), options)
        # Rows without a word keep their numbers, but do not make the others' words look rarer.
        corpus = corpus._replace(keys=corpus.keys[corpus.keys != 0])
        weighed = weigh_corpus(corpus, None, options, consume=True)
        self.rows, self.terms = weighed.rows, weighed.terms
        self._featurizer = weighed.featurizer()
        self._postings = transposed([self.rows], self.terms)

    def __len__(self) -> int:
        return len(self.rows.offsets) - 1

    def search(
        self,
        query: str,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        k: int = 10,
        **feedback: Any,
    ) -> list[tuple[int, float]]:
        """The k best rows with their cosines, best first.

        Rows marked irrelevant are left out, and so are rows that share no term with the query.
        `feedback` takes `kappa`, `lambda_`, `mu`, `pseudo` and `terms`: see `Feedback`.
        """
        k = checked("k", k)
        wanted, unwanted = self._marks(relevant, irrelevant)
        _, vector = self.rocchio(query, wanted, unwanted, Feedback(**feedback))
        rows, scores = self._best(vector, k, unwanted)
        return list(zip(rows.tolist(), scores.tolist(), strict=True))

    def added_terms(
        self,
        query: str,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        **feedback: Any,
    ) -> list[tuple[str, float]]:
        """The terms that feedback adds to the query, with their weights, heaviest first."""
        marks = self._marks(relevant, irrelevant)
        original, (terms, weights) = self.rocchio(query, *marks, Feedback(**feedback))
        added = _largest(np.where(np.isin(terms, original.terms), 0, weights), len(terms))
        names = self._featurizer.spellings(terms[added])
        return list(zip(names, weights[added].tolist(), strict=True))

    # These two, with `rows` and `terms`, serve the rest of this package.

    def scores(self, query: Row) -> Floats:
        """The product of the query's vector with each row's."""
        scores = np.zeros(len(self), np.float32)
        _add_rows(self._postings, query, scores)
        return scores

    def rocchio(
        self, query: str, relevant: Integers, irrelevant: Integers, feedback: Feedback
    ) -> tuple[Row, Row]:
        """The query's vector before feedback and after it."""
        if not isinstance(query, str):
            raise DragpushError(f"The query must be one string, not a {type(query).__name__}.")
        original = Row(*self._featurizer.transform(one_text(query))[1:])
        if feedback.pseudo:
            relevant = np.union1d(relevant, self._best(original, feedback.pseudo, irrelevant)[0])
        if not (len(relevant) or len(irrelevant)):
            return original, original
        moved = np.zeros(self.terms, np.float32)
        moved[original.terms] = feedback.kappa * original.values
        for rows, weight in ((relevant, feedback.lambda_), (irrelevant, -feedback.mu)):
            shares = np.full(len(rows), weight / max(len(rows), 1), np.float32)
            _add_rows(self.rows, Row(rows.astype(np.uint32), shares), moved)
        others = moved.copy()
        others[original.terms] = 0
        # As is usual, a term that feedback pushes below zero leaves the query.
        kept: Integers = np.append(
            original.terms[moved[original.terms] > 0], _largest(others, feedback.terms)
        )
        return original, Row(kept.astype(np.uint32), moved[kept])

    def _best(self, query: Row, k: int, excluded: Integers) -> tuple[Integers, Floats]:
        scores = self.scores(query)
        scores[excluded] = 0
        rows = _largest(scores, k)
        return rows, scores[rows] / math.hypot(*query.values.tolist())

    def _marks(self, *marked: Iterable[int]) -> tuple[Integers, Integers]:
        relevant, irrelevant = (
            set(rows) if isinstance(rows, Iterable) else {rows} for rows in marked
        )
        for row in relevant | irrelevant:
            if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < len(self):
                raise DragpushError(f"There is no row {row!r}. They go from 0 to {len(self) - 1}.")
        if both := relevant & irrelevant:
            raise DragpushError(f"Row {min(both)} is marked both relevant and irrelevant.")
        return np.array(sorted(relevant), np.int64), np.array(sorted(irrelevant), np.int64)


def _largest(values: Floats, count: int) -> Integers:
    """The places of the largest positive values, largest first, and earliest among equals."""
    floor = np.finfo(np.float32).tiny
    if 0 < count <= _STRIPE < len(values):
        # Each column's maximum is a different value, so `count` of them bound the top from below.
        maxima = values[: len(values) // _STRIPE * _STRIPE].reshape(-1, _STRIPE).max(axis=0)
        floor = max(floor, np.partition(maxima, -count)[-count])
    places = np.flatnonzero(values >= floor)
    return places[np.argsort(-values[places], kind="stable")[:count]]


@kernel
def _add_rows(matrix: Rows, mix: Row, total: Floats) -> None:
    """total += Σ mix.values[i] · row mix.terms[i]. Over an inverted index, that scores a query."""
    for i in range(len(mix.terms)):
        places, values = row_at(matrix, mix.terms[i])
        weight = mix.values[i]
        for j in range(len(places)):
            total[places[j]] += weight * values[j]
