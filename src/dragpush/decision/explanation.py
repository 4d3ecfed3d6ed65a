"""The words behind a score."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dragpush.features.key_index import find
from dragpush.features.lexicon import count_tokens
from dragpush.features.phrases import EDGE, words_of
from dragpush.features.spans import Span, located_tokens
from dragpush.features.tokens import Tokens
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import weigh
from dragpush.inputs.labels import Label
from dragpush.runtime.arrays import Floats
from dragpush.runtime.entries import entries_of
from dragpush.runtime.rows import owners_of
from dragpush.runtime.table import Linear

_COMMON_TERMS = 20_000  # among which the strongest are sought
Place = tuple[int, ...]  # a token, or the tokens of a phrase


@dataclass(frozen=True)
class Contribution:
    text: str  # a word or a phrase, as it is first spelled in the text
    value: float  # positive is for the label, and negative against
    spans: list[Span]  # everywhere that it stands


@dataclass(frozen=True)
class Explanation:
    """`score` is `bias` plus all the contributions. A word's includes those of its pieces."""

    text: str
    label: Label | None
    confidence: float | None
    score: float
    bias: float
    contributions: list[Contribution]  # largest first

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def highlights(self) -> list[tuple[str, float]]:
        """The whole text in stretches, each with its weight as a share of the largest."""
        weights = np.zeros(len(self.text))
        for each in self.contributions:
            for start, stop in each.spans:
                weights[start:stop] += each.value / len(each.spans)
        shares = np.round(weights / (np.abs(weights).max(initial=0) or 1), 1)
        cuts = [0, *(np.flatnonzero(np.diff(shares)) + 1).tolist(), len(self.text)]
        return [(self.text[a:b], float(shares[a])) for a, b in pairwise(cuts) if a < b]

    def __str__(self) -> str:
        def strongest(contributions: list[Contribution], sign: int) -> str:
            chosen = [each for each in contributions[:8] if sign * each.value > 0.005]
            return ", ".join(f"{' '.join(c.text.split())} {c.value:+.2f}" for c in chosen) or "none"

        if self.label is None:
            return "No label: the text has no word that the model knows."
        return (
            f"{self.label} ({min(self.confidence or 0, 0.99):.0%}): score {self.score:.2f}, of "
            f"which the bias is {self.bias:+.2f}\n"
            f"for: {strongest(self.contributions, 1)}\n"
            f"against: {strongest(self.contributions[::-1], -1)}"
        )


def contributions_to(
    label: int, text: str, vectorizer: Vectorizer, linear: Linear
) -> list[Contribution]:
    tokens, spans = located_tokens(text, vectorizer.lexicon.alphabet, vectorizer.stemming)
    row, misses = count_tokens(tokens._replace(offsets=tokens.offsets.copy()), vectorizer.lexicon)
    weigh(row, misses, vectorizer.weighting)
    entries = entries_of(linear.table, row.terms.astype(np.int64))
    own = entries.values * (entries.terms == label)
    products = row.values * np.bincount(owners_of(entries), own, len(row.terms))

    keys, occurrences = tokens.keys.tolist(), _occurrences(tokens, row.terms.tolist(), vectorizer)
    shares: dict[Place, list[float]] = defaultdict(list)
    places: dict[Place, set[Span]] = defaultdict(set)
    for term, product in zip(row.terms.tolist(), products.tolist(), strict=True):
        for place in occurrences[term]:
            name = tuple(keys[token] for token in place)
            shares[name].append(product / len(occurrences[term]))
            places[name].add((spans[place[0]][0], spans[place[-1]][1]))
    found = [
        Contribution(text[slice(*min(places[name]))], math.fsum(values), sorted(places[name]))
        for name, values in shares.items()
    ]
    return sorted(found, key=lambda each: -each.value)


def _occurrences(
    tokens: Tokens, terms: list[int], vectorizer: Vectorizer
) -> dict[int, list[Place]]:
    """Where each of the text's terms comes from."""
    first_phrase, found = vectorizer.weighting.first_phrase, defaultdict[int, list[Place]](list)
    one_each = tokens._replace(offsets=np.arange(len(tokens.keys) + 1))
    alone = count_tokens(one_each, vectorizer.lexicon)[0]
    owners = np.repeat(np.arange(len(tokens.keys)), np.diff(alone.offsets))
    for token, term in zip(owners.tolist(), alone.terms.tolist(), strict=True):
        if term < first_phrase:
            found[term].append((token,))

    phrases = [term for term in terms if term >= first_phrase]
    members = words_of(vectorizer.terms.phrases[np.array(phrases, np.int64) - first_phrase])
    by_words = {
        tuple(w for w in words if w >= 0): t
        for words, t in zip(members.tolist(), phrases, strict=True)
    }
    ids = [EDGE, *find(vectorizer.lexicon.words, tokens.keys).tolist(), EDGE]
    for size in (2, 3):
        for start in range(len(ids) - size + 1):
            if (term := by_words.get(tuple(ids[start : start + size]), -1)) >= 0:
                found[term].append(
                    tuple(range(max(start - 1, 0), min(start + size, len(ids) - 1) - 1))
                )
    return found


def strongest_terms(
    vectorizer: Vectorizer, linear: Linear, mass: Floats, count: int
) -> list[list[str]]:
    """For each label, the words and phrases that did most for it over the training documents."""
    weighting = vectorizer.weighting
    is_word, members = vectorizer.lexicon.is_word, words_of(vectorizer.terms.phrases)[:, 1:]
    reach = np.sqrt(mass) * is_word
    reach[weighting.first_piece :] = 0
    plain = (is_word[members * (members != EDGE)] & (members != EDGE)).all(axis=1)
    reach[weighting.first_phrase :] = np.sqrt(mass[weighting.first_phrase :]) * plain
    common = np.argsort(-reach)[: _COMMON_TERMS + 50 * len(linear.bias)]
    entries = entries_of(linear.table, common)
    places = owners_of(entries)
    strengths = entries.values * reach[common][places]
    order = np.flatnonzero(strengths > 0)
    order = order[np.lexsort((-strengths[order], entries.terms[order]))]
    bounds = np.searchsorted(entries.terms[order], np.arange(len(linear.bias) + 1))
    return [
        vectorizer.spellings(common[places[order[start:stop][:count]]].tolist())
        for start, stop in pairwise(bounds)
    ]
