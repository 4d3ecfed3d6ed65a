"""Scores and the best label, the same for every method."""

from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Flags, Floats, Integers, single, unsigned
from dragpush.jit.kernel import allocating_kernel, inline, loop, summing
from dragpush.sparse.ranking import position_of_largest
from dragpush.sparse.rows import Row, Rows, row_at
from dragpush.sparse.table import SLACK, Linear, score_with_bias, zero_table

NO_ANSWER = -1
# The columns of `Scored.evidence`: the share of a document, by weight, that the model knows; the
# share that many training documents vouch for; and how many different words of it the model knows.
FAMILIARITY, SUPPORT, WORDS = range(3)


class Knowledge(NamedTuple):
    """How well a model knows its terms."""

    is_word: Flags  # for each term, whether it is enough for an answer
    support: Floats  # for each term; see `support_of`
    words: int  # the terms before this one are whole words


class Scored(NamedTuple):
    """What the weights make of some documents."""

    scores: Floats  # documents × labels, flat
    best: Integers  # each document's best label (Tan 2007, eq. 5), or NO_ANSWER
    evidence: Floats  # documents × 3


@allocating_kernel
def score(rows: Rows, linear: Linear, knowledge: Knowledge) -> Scored:
    """Score each row for every label. A document with no known word gets NO_ANSWER."""
    documents, size = len(rows.offsets) - 1, (len(rows.offsets) - 1) * len(linear.bias)
    best, evidence = np.empty(documents, np.int64), np.empty((documents, 3), np.float32)
    scores = np.empty(size + SLACK, np.float32)
    _score_each(rows, linear, knowledge, Scored(scores, best, evidence))
    return Scored(scores[:size], best, evidence)


def score_all(rows: Rows, linear: Linear) -> Scored:
    """Score the rows, taking every term for a known word."""
    terms = linear.table.terms
    return score(rows, linear, Knowledge(np.ones(terms, bool), np.zeros(terms, np.float32), 0))


def mean_scores(linear: Linear, mean: Floats) -> Floats:
    """Each label's score for the document with that mean value of each term."""
    document = Rows(np.array([0, len(mean)]), np.arange(len(mean), dtype=np.uint32), mean)
    return score_all(document, linear).scores


def evidence_of(rows: Rows, knowledge: Knowledge) -> Floats:
    """How well the model knows each row's terms, without scoring it."""
    no_weights = Linear(zero_table(len(knowledge.support), 0), np.zeros(0, np.float32))
    return score(rows, no_weights, knowledge).evidence


@loop
def _score_each(rows: Rows, linear: Linear, knowledge: Knowledge, out: Scored) -> None:
    labels = len(linear.bias)
    for index in range(len(out.best)):
        document, scores = row_at(rows, index), out.scores[unsigned(index * labels) :]
        score_with_bias(linear, document, scores)
        known = _has_word(document, knowledge.is_word)
        out.best[index] = position_of_largest(scores, labels) if known else NO_ANSWER
        _weigh_evidence(document, knowledge, out.evidence[index])


@summing
def _weigh_evidence(document: Row, knowledge: Knowledge, out: Floats) -> None:
    familiarity = support = words = single(0)
    for i in range(len(document.terms)):
        term, share = document.terms[i], document.values[i] * document.values[i]
        familiarity += share
        support += share * knowledge.support[term]
        words += single((term < knowledge.words) & (knowledge.support[term] > 0))
    out[FAMILIARITY], out[SUPPORT], out[WORDS] = familiarity, support, words


@inline
def _has_word(document: Row, is_word: Flags) -> bool:
    for term in document.terms:  # noqa: SIM110  (Numba has no generator expressions)
        if is_word[term]:
            return True
    return False
