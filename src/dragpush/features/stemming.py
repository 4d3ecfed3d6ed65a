"""Stop words and Snowball stems. This runs once per distinct word, so it can be Python."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import filterfalse
from unicodedata import normalize

import numpy as np
import Stemmer

from dragpush.features.counting import translated
from dragpush.features.key_index import number
from dragpush.features.tokens import Tokens, spell, split_lists
from dragpush.runtime.arrays import NO_ID, Ids
from dragpush.runtime.errors import DragpushError
from dragpush.runtime.id_lists import IdLists

_WORDS_REMEMBERED = 2**18


class Stemming:
    def __init__(self, language: str, drops_numbers: bool, stop_words: frozenset[str]) -> None:
        self.language, self.drops_numbers, self.stop_words = language, drops_numbers, stop_words
        self._memory: dict[str, str] = {}

    def apply(self, tokens: Tokens) -> Tokens:
        """The stems of the tokens that are not stop words."""
        _, ids, firsts = number(tokens.keys, len(tokens.keys) // 8)
        stems, places = self.of_list(spell(tokens, firsts).tobytes())
        offsets, chosen = translated(IdLists(tokens.offsets, ids), places)
        starts, ends, keys = (
            stems.starts.take(chosen),
            stems.ends.take(chosen),
            stems.keys.take(chosen),
        )
        return Tokens(stems.text, starts, ends, keys, offsets)

    def of_list(self, words: bytes) -> tuple[Tokens, Ids]:
        """The stems of a term list, and each word's place among them: NO_ID if it is dropped."""
        stems = self._stems_of(normalize("NFC", words.decode()).split(" ")[:-1])  # as Snowball asks
        has_stem = np.fromiter(map(bool, stems), bool, len(stems))
        places = np.where(has_stem, np.cumsum(has_stem) - 1, NO_ID).astype(np.uint32)
        return split_lists([" ".join(stems).encode() + b" "]), places

    def _stems_of(self, words: list[str]) -> list[str]:
        """Empty for a word that is dropped."""
        memory = self._memory
        if not 0 < len(memory) <= _WORDS_REMEMBERED:
            # A new one, because other threads may be reading the old.
            memory = self._memory = dict.fromkeys(self.stop_words, "")
        if new := list(filterfalse(memory.__contains__, words)):
            if self.drops_numbers:
                memory.update(dict.fromkeys(filter(str.isdecimal, new), ""))
                new = list(filterfalse(str.isdecimal, new))
            stemmer = Stemmer.Stemmer(self.language, 0)  # one per call: they are not thread-safe
            memory.update(zip(new, stemmer.stemWords(new), strict=True))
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
        name = {"porter": "english", "dutch_porter": "dutch"}.get(language, language)
        stop_words = normalize("NFC", _stop_lists().get(name, "").casefold()).split()
    return Stemming(language, drops_numbers, frozenset(stop_words))


@cache
def _stop_lists() -> dict[str, str]:
    return tomllib.loads((files(__package__) / "stop_words.toml").read_text("utf-8"))
