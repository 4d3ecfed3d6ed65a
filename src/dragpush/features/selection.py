"""Keeping some of the terms."""

import numpy as np

from dragpush.errors import DragpushError
from dragpush.features.corpus import Corpus
from dragpush.features.vocabulary import Terms, subset
from dragpush.jit.arrays import Doubles, Flags, Ids
from dragpush.options import Options
from dragpush.text.phrases import EDGE, words_of


def best_terms(terms: Terms, merit: Doubles, count: int) -> Ids:
    """The ids of the `count` terms of most merit, ascending. A phrase brings its words along."""
    merit, words = merit.copy(), words_of(terms.phrases)
    phrases, places = np.nonzero((words >= 0) & (words != EDGE))
    np.maximum.at(merit, words[phrases, places], merit[len(merit) - len(words) + phrases])
    return np.sort(np.argsort(-merit, kind="stable")[:count]).astype(np.uint32)


def select_terms(corpus: Corpus, allowed: Flags, gain: Doubles | None, options: Options) -> Ids:
    """The ids of the `allowed` terms that pass `min_df` and `max_features`, ascending."""
    frequent, words = allowed & (corpus.frequencies >= options.min_df), corpus.lexicon.is_word
    if not (allowed & words).any():
        raise DragpushError("The texts hold only one-off numbers and codes, which a model omits.")
    if not (frequent & words).any():
        raise DragpushError(
            f"No word occurs in {options.min_df} documents. "
            f"Lower min_df to {corpus.frequencies[allowed & words].max()} or less."
        )
    if not options.max_features or frequent.sum() <= options.max_features:
        return np.flatnonzero(frequent).astype(np.uint32)
    if gain is None:
        raise DragpushError("max_features chooses terms by their labels, so it needs labels.")
    return best_terms(corpus.terms, np.where(frequent, gain, -np.inf), options.max_features)


def dropped_words(corpus: Corpus, kept: Ids, allowed: Flags, options: Options) -> bytes:
    """A term list of recurring words that selection left out, so that `update` adds none back."""
    if len(kept) == allowed.sum():
        return b""
    frequencies = (corpus.frequencies * allowed)[: corpus.terms.bounds[0]].astype(np.int64)
    frequencies[kept[kept < len(frequencies)]] = 0
    recurring = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies > 1)]
    if options.max_size:
        recurring = recurring[: len(kept) // 10]
    return subset(corpus.terms, np.sort(recurring).astype(np.uint32)).words
