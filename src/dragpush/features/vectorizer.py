"""Turns new text into rows over a fixed vocabulary."""

from collections.abc import Iterable
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from dragpush.features.alphabet import Alphabet, punctuation_of
from dragpush.features.counting import count_terms, merge_repeats, translate
from dragpush.features.folding import SPACE, fold
from dragpush.features.key_index import KeyIndex, find, number
from dragpush.features.stemming import Stemming, stem
from dragpush.features.tokens import spell, split, split_lists
from dragpush.features.weighting import Weighting, weigh
from dragpush.runtime.arrays import NO_ID, Flags, Ids, Integers
from dragpush.runtime.kernel import allocating_kernel
from dragpush.runtime.rows import Rows
from dragpush.runtime.text_block import TextBlock

_WORDS_REMEMBERED = 2**18
BLOCK_BYTES = 2**18  # to transform at once, so that the tokens stay in the processor's cache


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
        self._stemmed: dict[bytes, int] = {}  # from a word to the id of its stem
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
        rows = renumber(rows, self._stem_ids(words.split(), self.stemming))
        weigh(rows, self.weighting)
        return rows

    def spellings(self, terms: Iterable[int]) -> list[str]:
        ends = self._term_ends
        spelled = (self.terms[ends[term] + 1 : ends[term + 1]] for term in terms)
        return [normalize("NFC", spelling.decode(errors="replace")) for spelling in spelled]

    @cached_property
    def _term_ends(self) -> Integers:
        return np.append(-1, np.flatnonzero(np.frombuffer(self.terms, np.uint8) == SPACE))

    def _stem_ids(self, words: list[bytes], stemming: Stemming) -> Ids:
        memory = self._stemmed
        if len(memory) > _WORDS_REMEMBERED:
            memory = self._stemmed = {}  # a new one, because other threads may be reading the old
        if new := list(filterfalse(memory.__contains__, words)):
            stems, places = stem(b" ".join([*new, b""]), stemming)
            ids = np.append(self._ids_of(stems), NO_ID)[np.minimum(places, stems.count(b" "))]
            memory.update(zip(new, ids.tolist(), strict=True))
        return np.fromiter(map(memory.__getitem__, words), np.uint32, len(words))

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
