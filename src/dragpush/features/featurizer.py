"""Turns new text into rows over a fixed set of terms."""

from functools import cached_property
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from dragpush.execution.threads import map_in_order
from dragpush.features.vocabulary import Lexicon, Terms, build_lexicon, count_tokens
from dragpush.features.weighting import Weighting, weigh
from dragpush.inputs.texts import TextBlock, Texts
from dragpush.sparse.rows import Rows, concatenate
from dragpush.text.alphabet import Alphabet
from dragpush.text.phrases import EDGE, words_of
from dragpush.text.pieces import MARKERS
from dragpush.text.scanning import scan
from dragpush.text.stemming import Stemming

BLOCK_BYTES = 2**20  # to transform at once: with less, threads spend their time on the GIL


class Featurizer:
    """Everything that turns text into terms. Threads can share it."""

    def __init__(
        self,
        alphabet: Alphabet,
        stemming: Stemming | None,
        terms: Terms,
        weighting: Weighting,
        lexicon: Lexicon | None = None,
    ) -> None:
        self.stemming = stemming
        self.terms = terms
        self.weighting = weighting
        self.lexicon = build_lexicon(terms, alphabet) if lexicon is None else lexicon
        if len(self.lexicon.is_word) != len(weighting.factors):
            raise ValueError("the terms do not match their weights")

    def __len__(self) -> int:
        return len(self.weighting.factors)

    def transform(self, texts: TextBlock) -> Rows:
        tokens = scan(texts, self.lexicon.alphabet, self.stemming)
        rows, misses = count_tokens(tokens, self.lexicon)
        weigh(rows, misses, self.weighting)
        return rows

    def transform_all(self, texts: Texts, threads: int | None) -> Rows:
        spans = texts.spans(BLOCK_BYTES)
        parts = map_in_order(
            lambda span: self.transform(texts.block(span)), spans, threads, ahead=1
        )
        return concatenate(parts, len(spans))

    def spellings(self, ids: ArrayLike) -> list[str]:
        """A piece stands in brackets, as [<car]; <s> and </s> are the ends of a text."""
        terms, (first_piece, first_phrase) = np.asarray(ids, np.int64), self.lexicon.bounds
        codes = self.terms.phrases[terms[terms >= first_phrase] - first_phrase]
        members = iter(words_of(codes).tolist())

        def spelling(term: int) -> str:
            if term < first_piece:
                return self._words[term]
            if term < first_phrase:
                return f"[{self._pieces[term - first_piece]}]"
            return self._phrase(*next(members))

        return [normalize("NFC", spelling(term)) for term in terms.tolist()]

    def _phrase(self, first: int, second: int, third: int) -> str:
        words = self._words
        if first >= 0:
            return words[first] + words[second] + words[third]
        left = "<s>" if second == EDGE else words[second]
        return f"{left} {'</s>' if third == EDGE else words[third]}"

    @cached_property
    def _words(self) -> list[str]:
        return self.terms.words.decode(errors="replace").split(" ")

    @cached_property
    def _pieces(self) -> list[str]:
        return self.terms.pieces.decode(errors="replace").translate(MARKERS).split(" ")
