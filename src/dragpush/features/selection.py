"""Keeping some of the terms."""

import numpy as np

from dragpush.features.lexicon import Terms
from dragpush.features.phrases import EDGE, renumbered, words_of
from dragpush.features.tokens import spell, split_lists
from dragpush.runtime.arrays import NO_ID, Doubles, Ids


def best_terms(terms: Terms, merit: Doubles, count: int) -> Ids:
    """The ids of the `count` terms of most merit, ascending. A phrase brings its words along."""
    merit, words = merit.copy(), words_of(terms.phrases)
    phrases, places = np.nonzero((words >= 0) & (words != EDGE))
    np.maximum.at(merit, words[phrases, places], merit[len(merit) - len(words) + phrases])
    return np.sort(np.argsort(-merit, kind="stable")[:count]).astype(np.uint32)


def new_ids_for(kept: Ids, count: int) -> Ids:
    new_ids = np.full(count, NO_ID, np.uint32)
    new_ids[kept] = np.arange(len(kept))
    return new_ids


def subset(terms: Terms, kept: Ids) -> Terms:
    """`kept` has words, then pieces, then phrases, and the words of each of those phrases."""
    first_piece, first_phrase = terms.bounds
    words, pieces, phrases = np.split(
        kept, [np.count_nonzero(kept < bound) for bound in (first_piece, first_phrase)]
    )
    return terms._replace(
        words=spell(split_lists([terms.words]), words).tobytes(),
        pieces=spell(split_lists([terms.pieces]), pieces - np.uint32(first_piece)).tobytes(),
        phrases=renumbered(terms.phrases[phrases - first_phrase], new_ids_for(words, first_piece)),
    )
