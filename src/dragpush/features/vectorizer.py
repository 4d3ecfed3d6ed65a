"""Turns new text into rows over a fixed set of terms."""

from collections.abc import Iterable
from functools import cached_property
from unicodedata import normalize

from dragpush.features.alphabet import Alphabet
from dragpush.features.folding import fold
from dragpush.features.lexicon import Lexicon, Terms, build_lexicon, count_tokens
from dragpush.features.phrases import EDGE, words_of
from dragpush.features.pieces import MARKERS
from dragpush.features.stemming import Stemming
from dragpush.features.tokens import Tokens, split
from dragpush.features.weighting import Weighting, weigh
from dragpush.inputs.texts import Texts
from dragpush.runtime.rows import Rows, concatenate
from dragpush.runtime.text_block import TextBlock
from dragpush.runtime.threads import map_in_order

BLOCK_BYTES = 2**20  # to transform at once: with less, threads spend their time on the GIL


def scan(texts: TextBlock, alphabet: Alphabet, stemming: Stemming | None) -> Tokens:
    tokens = split(fold(texts, alphabet))
    return stemming.apply(tokens) if stemming else tokens


class Vectorizer:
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

    def spellings(self, terms: Iterable[int]) -> list[str]:
        """A piece stands in brackets, as [<car]; <s> and </s> are the ends of a text."""
        return [normalize("NFC", self._spelling(term)) for term in terms]

    def _spelling(self, term: int) -> str:
        words, pieces = self._lists
        if term < len(words):
            return words[term]
        if term < len(words) + len(pieces):
            return f"[{pieces[term - len(words)]}]"
        first, second, third = self._phrase_words[term - len(words) - len(pieces)]
        if first >= 0:
            return words[first] + words[second] + words[third]
        left = "<s>" if second == EDGE else words[second]
        return f"{left} {'</s>' if third == EDGE else words[third]}"

    @cached_property
    def _lists(self) -> tuple[list[str], list[str]]:
        words, pieces = (listed.decode(errors="replace") for listed in self.terms[:2])
        return words.split(" ")[:-1], pieces.translate(MARKERS).split(" ")[:-1]

    @cached_property
    def _phrase_words(self) -> list[list[int]]:
        return list(words_of(self.terms.phrases).tolist())
