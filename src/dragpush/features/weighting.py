"""Counts to weighted vectors of length 1."""

import math
from typing import NamedTuple

import numpy as np

from dragpush.jit.arrays import Floats, Ids, double, single, unsigned
from dragpush.jit.kernel import inline, kernel, summing
from dragpush.sparse.rows import Rows, row_at

_SUBLINEAR = np.concatenate([[0], 1 + np.log(np.arange(1, 256))]).astype(np.float32)


class Weighting(NamedTuple):
    """The numbers that turn a document's term counts into a vector of length 1."""

    factors: Floats  # for each term: its idf or, with features="auto", √(idf · H)
    sublinear_tf: bool
    first_piece: int
    first_phrase: int
    piece_length: float  # of the pieces together, where that of the words is 1
    unknown: float  # the factor of an unknown word or piece, which only dilutes the known ones


def inverse_frequencies(frequencies: Ids, documents: int) -> Floats:
    """Each term's inverse document frequency (Tan 2007, eq. 4)."""
    return np.log(documents / frequencies + 0.01).astype(np.float32)


def class_aware(frequencies: Ids, documents: int, unevenness: Floats) -> Floats:
    """Each term's √(idf · unevenness), which favours terms that keep to a few labels."""
    idf = 1 + np.log(np.float32(documents + 1) / (frequencies.astype(np.float32) + 1))
    return np.asarray(np.sqrt(idf * unevenness), np.float32)


@kernel
def weigh(rows: Rows, misses: Floats, weighting: Weighting) -> None:
    """Turn counts into weights, in place. `misses` counts unknown words and pieces, or is empty."""
    first_piece, first_phrase = np.uint32(weighting.first_piece), np.uint32(weighting.first_phrase)
    for index in range(len(rows.offsets) - 1):
        terms, values = row_at(rows, index)
        for i in range(len(terms)):
            tf = _sublinear(values[i]) if weighting.sublinear_tf else values[i]
            values[i] = tf * weighting.factors[terms[i]]
        words = _squares_between(terms, values, np.uint32(0), first_piece)
        pieces = phrases = 0.0
        if first_piece < len(weighting.factors):
            pieces = _squares_between(terms, values, first_piece, first_phrase)
            phrases = _squares_between(
                terms, values, first_phrase, np.uint32(len(weighting.factors))
            )
        if len(misses):
            words += misses[index, 0] * weighting.unknown**2
            pieces += misses[index, 1] * weighting.unknown**2
        word_scale = 1 / math.sqrt(words) if words else 0.0
        piece_scale = weighting.piece_length / math.sqrt(pieces) if pieces else 0.0
        length = math.sqrt((words + phrases) * word_scale**2 + pieces * piece_scale**2)
        length = max(length, 1e-30)
        for_words, for_pieces = single(word_scale / length), single(piece_scale / length)
        for i in range(len(terms)):
            values[i] *= (
                for_pieces if (terms[i] >= first_piece) & (terms[i] < first_phrase) else for_words
            )


@inline
def _sublinear(count: float) -> float:
    if count < len(_SUBLINEAR):
        return single(_SUBLINEAR[np.uint32(count)])
    return single(1 + math.log(np.float64(count)))


@summing
def _squares_between(terms: Ids, values: Floats, first: np.uint32, stop: np.uint32) -> float:
    total = single(0)
    for i in range(len(terms)):
        total += values[i] * values[i] * single((terms[i] >= first) & (terms[i] < stop))
    return double(total)


@kernel
def drop_faint(rows: Rows, faintest: float, share: float) -> None:
    """Remove zeros, and values under `faintest` up to `share` of a row's squared length."""
    start = kept = 0
    for row in range(1, len(rows.offsets)):
        floor = single(min(faintest, math.sqrt(share / max(rows.offsets[row] - start, 1))))
        for position in range(start, rows.offsets[row]):
            term, value = rows.terms[unsigned(position)], rows.values[unsigned(position)]
            rows.terms[unsigned(kept)], rows.values[unsigned(kept)] = term, value
            kept += value > floor
        start, rows.offsets[row] = rows.offsets[row], kept
