"""The words behind a score."""

from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dragpush.features.key_index import find, number
from dragpush.features.lexicon import count_tokens
from dragpush.features.phrases import EDGE, located_phrases, words_of
from dragpush.features.spans import Span, located_tokens
from dragpush.features.tokens import Tokens
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import weigh
from dragpush.inputs.labels import Label
from dragpush.runtime.arrays import NO_ID, Floats, Ids, Integers
from dragpush.runtime.entries import entries_of
from dragpush.runtime.rows import owners_of
from dragpush.runtime.table import Linear

_COMMON_TERMS = 20_000  # among which the strongest are sought


@dataclass(slots=True)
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

    terms, firsts, lasts = _occurrences(tokens, vectorizer)
    order = np.argsort(row.terms)
    places = order[np.searchsorted(row.terms, terms, sorter=order)]
    shares = products[places] / np.bincount(places)[places]
    # A word takes what its pieces bring, and what it brings by starting or ending the text.
    names = np.where(firsts == lasts, tokens.keys[firsts], terms)
    groups = number(names, len(names))[1]
    starts, stops = spans[firsts, 0], spans[lasts, 1]
    order = np.lexsort((stops, starts, groups))
    stands = np.array([groups, starts, stops])[:, order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (stands[:, 1:] != stands[:, :-1]).any(axis=0)
    owners, starts, stops = stands[:, is_new]
    where = list(zip(starts.tolist(), stops.tolist(), strict=True))
    values, sizes = np.bincount(groups, shares), np.bincount(owners)
    ranked = np.argsort(-values, kind="stable")
    ends = np.cumsum(sizes)[ranked]
    columns = values[ranked].tolist(), (ends - sizes[ranked]).tolist(), ends.tolist()
    return [
        Contribution(text[where[first][0] : where[first][1]], value, where[first:end])
        for value, first, end in zip(*columns, strict=True)
    ]


def _occurrences(tokens: Tokens, vectorizer: Vectorizer) -> tuple[Ids, Integers, Integers]:
    """Each time that a term occurs: the term, its first token and its last."""
    lexicon, first_phrase = vectorizer.lexicon, vectorizer.weighting.first_phrase
    alone = count_tokens(tokens._replace(offsets=np.arange(len(tokens.keys) + 1)), lexicon)[0]
    own = alone.terms < first_phrase
    ids = np.minimum(find(lexicon.words, tokens.keys), len(lexicon.words.keys))
    codes, firsts, lasts = located_phrases(ids, lexicon.joins)
    phrases = find(lexicon.phrases, codes)
    known, owners = phrases != NO_ID, owners_of(alone)[own]
    return (
        np.append(alone.terms[own], phrases[known] + np.uint32(first_phrase)),
        np.append(owners, firsts[known]),
        np.append(owners, lasts[known]),
    )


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
