"""Stop words and Snowball stems. This runs once per distinct word, so it can be Python."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import filterfalse
from unicodedata import normalize

import numpy as np
import Stemmer

from dragpush.features.key_index import number
from dragpush.features.tokens import Tokens, spell, split_lists
from dragpush.runtime.errors import DragpushError

_WORDS_REMEMBERED = 2**18


class Stemming:
    def __init__(self, language: str, drops_numbers: bool, stop_words: frozenset[str]) -> None:
        self.language, self.drops_numbers, self.stop_words = language, drops_numbers, stop_words
        self._memory: dict[bytes, bytes] = {}

    def apply(self, tokens: Tokens) -> Tokens:
        """The stems of the tokens that are not stop words."""
        _, ids, firsts = number(tokens.keys, len(tokens.keys) // 8)
        stems = self._stems_of(spell(tokens, firsts).tobytes().split())
        has_stem = np.fromiter(map(bool, stems), bool, len(stems))
        listed = split_lists([b" ".join([*stems, b""])])
        kept = np.flatnonzero(has_stem[ids])
        chosen = (np.cumsum(has_stem) - 1)[ids[kept]]
        starts, ends, keys = listed.starts[chosen], listed.ends[chosen], listed.keys[chosen]
        return Tokens(listed.text, starts, ends, keys, np.searchsorted(kept, tokens.offsets))

    def _stems_of(self, words: list[bytes]) -> list[bytes]:
        """Empty for a word that is dropped."""
        memory = self._memory
        if len(memory) > _WORDS_REMEMBERED:
            memory = self._memory = {}  # a new one, because other threads may be reading the old
        if new := list(filterfalse(memory.__contains__, words)):
            composed = normalize("NFC", b" ".join(new).decode()).split(" ")  # as Snowball expects
            stemmer = Stemmer.Stemmer(self.language, 0)  # one per call: they are not thread-safe
            stop_words, drops_numbers = self.stop_words, self.drops_numbers
            stems = [
                b"" if word in stop_words or (drops_numbers and word.isdecimal()) else stem.encode()
                for word, stem in zip(composed, stemmer.stemWords(composed), strict=True)
            ]
            memory.update(zip(new, stems, strict=True))
        return list(map(memory.__getitem__, words))


def stemming_for(
    language: str, drops_numbers: bool, stop_words: Iterable[str] | None = None
) -> Stemming:
    """With the language's own short stop list, unless a saved one is given."""
    if language not in Stemmer.algorithms():
        raise DragpushError(
            f'There is no stemmer for the language "{language}". '
            f"Choose from: {', '.join(Stemmer.algorithms())}."
        )
    if stop_words is None:
        lists = tomllib.loads((files(__package__) / "stop_words.toml").read_text("utf-8"))
        name = {"porter": "english", "dutch_porter": "dutch"}.get(language, language)
        stop_words = normalize("NFC", lists.get(name, "").casefold()).split()
    return Stemming(language, drops_numbers, frozenset(stop_words))
