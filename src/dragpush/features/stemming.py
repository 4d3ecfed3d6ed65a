"""Stop words and Snowball stems. This runs once per distinct word, so it can be Python."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import compress
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import Stemmer

from dragpush.features.key_index import number
from dragpush.features.tokens import spell, split_lists
from dragpush.runtime.arrays import NO_ID, Ids
from dragpush.runtime.errors import DragpushError


class Stemming(NamedTuple):
    language: str
    stop_words: frozenset[str]
    drops_numbers: bool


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
    return Stemming(language, frozenset(stop_words), drops_numbers)


def stem(words: bytes, stemming: Stemming) -> tuple[bytes, Ids]:
    """For a term list: the list of its distinct stems, and each word's id in it or NO_ID."""
    composed = normalize("NFC", words.decode()).split(" ")[:-1]  # the form that Snowball expects
    stemmer = Stemmer.Stemmer(stemming.language, 0)  # one per call: they are not thread-safe
    stems = stemmer.stemWords(composed)
    _, stop_words, drops_numbers = stemming
    kept = [
        not (not stem or word in stop_words or (drops_numbers and word.isdecimal()))
        for word, stem in zip(composed, stems, strict=True)
    ]
    tokens = split_lists([" ".join([*compress(stems, kept), ""]).encode()])
    _, ids, firsts = number(tokens.keys, len(tokens.keys))
    stem_ids = np.full(len(composed), NO_ID, np.uint32)
    stem_ids[np.array(kept, bool)] = ids
    return spell(tokens, firsts).tobytes(), stem_ids
