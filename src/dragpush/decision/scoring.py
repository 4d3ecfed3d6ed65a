"""Scores and the best label, the same for every method."""

from typing import NamedTuple

import numpy as np

from dragpush.runtime.arrays import Flags, Floats, Integers, unsigned
from dragpush.runtime.kernel import allocating_kernel, inline, loop
from dragpush.runtime.ranking import position_of_largest
from dragpush.runtime.rows import Row, Rows, row_at, squared_length, take_rows
from dragpush.runtime.table import SLACK, Linear, score_with_bias

NO_ANSWER = -1


class Scored(NamedTuple):
    scores: Floats  # documents × labels, flat
    best: Integers  # each document's best label (Tan 2007, eq. 5), or NO_ANSWER
    familiarity: Floats  # the share of each document, by weight, that the model knows


@allocating_kernel
def score(rows: Rows, linear: Linear, is_word: Flags) -> Scored:
    """A document with no known word gets NO_ANSWER."""
    documents, size = len(rows.offsets) - 1, (len(rows.offsets) - 1) * len(linear.bias)
    best, familiarity = np.empty(documents, np.int64), np.empty(documents, np.float32)
    scores = np.empty(size + SLACK, np.float32)
    _score_each(rows, linear, is_word, Scored(scores, best, familiarity))
    return Scored(scores[:size], best, familiarity)


def score_chosen(rows: Rows, chosen: Integers, linear: Linear) -> Floats:
    """Documents × labels."""
    scored = score(take_rows(rows, chosen), linear, np.zeros(linear.table.terms, bool))
    return scored.scores.reshape(len(chosen), len(linear.bias))


@loop
def _score_each(rows: Rows, linear: Linear, is_word: Flags, out: Scored) -> None:
    labels = len(linear.bias)
    for index in range(len(out.best)):
        document, scores = row_at(rows, index), out.scores[unsigned(index * labels) :]
        score_with_bias(linear, document, scores)
        known = _has_word(document, is_word)
        out.best[index] = position_of_largest(scores, labels) if known else NO_ANSWER
        out.familiarity[index] = squared_length(document)


@inline
def _has_word(document: Row, is_word: Flags) -> bool:
    for term in document.terms:  # noqa: SIM110  (Numba has no generator expressions)
        if is_word[term]:
            return True
    return False
