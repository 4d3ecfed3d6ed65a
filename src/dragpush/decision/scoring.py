"""Scores and the best label, the same for every method."""

import numpy as np

from dragpush.runtime.arrays import Flags, Floats, Integers, unsigned
from dragpush.runtime.kernel import allocating_kernel, inline, loop
from dragpush.runtime.ranking import position_of_largest
from dragpush.runtime.rows import Row, Rows, row_at
from dragpush.runtime.table import SLACK, Linear, score_row

NO_ANSWER = -1


@allocating_kernel
def score(rows: Rows, linear: Linear, is_word: Flags) -> tuple[Floats, Integers]:
    """The documents × labels scores, flat, and each document's best label (Tan 2007, eq. 5).

    A document with no known word gets NO_ANSWER.
    """
    documents, labels = len(rows.offsets) - 1, len(linear.bias)
    scores, best = np.empty(documents * labels + SLACK, np.float32), np.empty(documents, np.int64)
    _score_each(rows, linear, is_word, scores, best)
    return scores[: documents * labels], best


@loop
def _score_each(rows: Rows, linear: Linear, is_word: Flags, out: Floats, best: Integers) -> None:
    labels = len(linear.bias)
    for index in range(len(best)):
        document, scores = row_at(rows, index), out[unsigned(index * labels) :]
        score_row(linear.table, document, scores)
        for label in range(labels):
            scores[label] += linear.bias[label]
        known = _has_word(document, is_word)
        best[index] = position_of_largest(scores, labels) if known else NO_ANSWER


@inline
def _has_word(document: Row, is_word: Flags) -> bool:
    for term in document.terms:  # noqa: SIM110  (Numba has no generator expressions)
        if is_word[term]:
            return True
    return False
