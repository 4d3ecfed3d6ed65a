"""Turns new text into rows over a fixed vocabulary."""

from typing import NamedTuple

import numpy as np

from dragpush.features.alphabet import Alphabet, punctuation_of
from dragpush.features.counting import count_terms, merge_repeats, translate
from dragpush.features.folding import fold
from dragpush.features.key_index import KeyIndex, find, number
from dragpush.features.stemming import Stemming, stem
from dragpush.features.tokens import spell, split, split_lists
from dragpush.features.weighting import Weighting, weigh
from dragpush.runtime.arrays import NO_ID, Flags, Ids
from dragpush.runtime.kernel import allocating_kernel
from dragpush.runtime.rows import Rows
from dragpush.runtime.text_block import TextBlock


class Counted(NamedTuple):
    """A block's word counts, over a vocabulary of its own."""

    rows: Rows
    words: bytes  # a term list, in the order of the ids


def count_words(texts: TextBlock, alphabet: Alphabet) -> Counted:
    tokens = split(fold(texts, alphabet))
    _, ids, firsts = number(tokens.keys, len(tokens.keys) // 8)
    offsets, terms, counts = count_terms(tokens.offsets, ids)
    # Copies, because these are views of arrays with a place for every token.
    return Counted(Rows(offsets, terms.copy(), counts.copy()), spell(tokens, firsts).tobytes())


def renumber(rows: Rows, new_ids: Ids) -> Rows:
    """Rename the terms in place. Several may share a new id, and NO_ID drops one."""
    translate(rows.terms, new_ids)
    return merge_repeats(rows)


class Vectorizer:
    """Everything that turns text into terms. It never changes, so threads can share it."""

    def __init__(
        self, alphabet: Alphabet, stemming: Stemming | None, terms: bytes, weighting: Weighting
    ) -> None:
        self.alphabet = alphabet
        self.stemming = stemming
        self.terms = terms  # a term list, in the order of the ids
        self.weighting = weighting
        keys = split_lists([terms]).keys
        self._index = number(keys, len(keys))[0]
        if not len(keys) == len(self._index.keys) == len(weighting.idf):
            raise ValueError("the vocabulary does not match the weights")
        signs = self._ids_of("".join(f"{sign} " for sign in punctuation_of(alphabet)).encode())
        self.is_word: Flags = np.ones(len(keys), bool)  # by term; emoji count, punctuation does not
        self.is_word[signs[signs != NO_ID]] = False

    def transform(self, texts: TextBlock) -> Rows:
        if self.stemming is None:
            return _transform_words(texts, self.alphabet, self._index, self.weighting)
        rows, words = count_words(texts, self.alphabet)
        stems, stem_ids = stem(words, self.stemming)
        rows = renumber(renumber(rows, stem_ids), self._ids_of(stems))
        weigh(rows, self.weighting)
        return rows

    def _ids_of(self, terms: bytes) -> Ids:
        return find(self._index, split_lists([terms]).keys)


@allocating_kernel
def _transform_words(
    texts: TextBlock, alphabet: Alphabet, index: KeyIndex, weighting: Weighting
) -> Rows:
    """In one call, because for a short text the calls cost more than the work."""
    tokens = split(fold(texts, alphabet))
    rows = count_terms(tokens.offsets, find(index, tokens.keys))
    weigh(rows, weighting)
    return rows
