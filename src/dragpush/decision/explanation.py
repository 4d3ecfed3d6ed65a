"""The words behind a score."""

from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np

from dragpush.features.featurizer import Featurizer
from dragpush.features.vocabulary import count_tokens
from dragpush.features.weighting import weigh
from dragpush.inputs.labels import Label
from dragpush.jit.arrays import NO_ID, Doubles, Ids, Integers, Keys
from dragpush.sparse.entries import weights_for
from dragpush.sparse.key_index import find, number
from dragpush.sparse.rows import owners_of
from dragpush.sparse.table import Linear
from dragpush.text.phrases import located_phrases
from dragpush.text.scanning import Span, located_tokens
from dragpush.text.tokens import Tokens


class Contribution(msgspec.Struct, gc=False):
    text: str  # a word or a phrase, as it is first spelled in the text
    value: float  # positive is for the label, and negative against
    spans: list[Span]  # everywhere that it stands


class Explanation(msgspec.Struct, frozen=True):
    """`score` is `bias` plus all the contributions. A word's includes those of its pieces."""

    text: str
    label: Label | None
    confidence: float | None
    score: float
    bias: float
    contributions: list[Contribution]  # largest first

    def as_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    def highlights(self) -> list[tuple[str, float]]:
        """The whole text in stretches, each with its weight as a share of the largest."""
        spans = [each.spans for each in self.contributions]
        sizes = np.fromiter(map(len, spans), np.int64, len(spans))
        values = (np.array([each.value for each in self.contributions]) / sizes).repeat(sizes)
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64)
        # A weight is added where its span starts, and taken away where it stops.
        steps = np.bincount(ends, (values[:, None] * (1, -1)).ravel(), len(self.text) + 1)
        weights = steps.cumsum()[:-1]
        tenths = np.rint(weights * (10 / (np.abs(weights).max(initial=0) or 1))).astype(np.int8)
        starts = np.flatnonzero(np.diff(tenths, prepend=np.inf))
        stretches = [self.text[a:b] for a, b in pairwise([*starts.tolist(), len(self.text)])]
        return list(zip(stretches, (tenths[starts] / 10).tolist(), strict=True))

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
    label: int, text: str, featurizer: Featurizer, linear: Linear
) -> list[Contribution]:
    tokens, spans = located_tokens(text, featurizer.lexicon.alphabet, featurizer.stemming)
    terms, firsts, lasts = _occurrences(tokens, featurizer)
    shares = _shares(label, tokens, terms, featurizer, linear)
    # A word takes what its pieces bring, and what it brings by starting or ending the text.
    single, phrases = firsts == lasts, (firsts != lasts).nonzero()[0]
    words = np.bincount(firsts[single]).nonzero()[0]
    return _grouped(
        text,
        np.concatenate([tokens.keys[words], terms[phrases]]),
        np.concatenate([np.bincount(firsts, shares * single)[words], shares[phrases]]),
        spans[np.concatenate([words, firsts[phrases]]), 0],
        spans[np.concatenate([words, lasts[phrases]]), 1],
    )


def _shares(
    label: int, tokens: Tokens, terms: Ids, featurizer: Featurizer, linear: Linear
) -> Doubles:
    """What each term adds to the score, shared equally among its occurrences in `terms`."""
    row, misses = count_tokens(tokens._replace(offsets=tokens.offsets.copy()), featurizer.lexicon)
    weigh(row, misses, featurizer.weighting)
    products = row.values * weights_for(linear.table, row.terms, label)
    numbered = number(np.concatenate([row.terms, terms], dtype=np.uint64), len(products) + 1)[1]
    places = numbered[len(products) :].astype(np.int64)
    return np.asarray(products[places] / np.bincount(places)[places])


def _grouped(
    text: str, names: Keys, values: Doubles, starts: Integers, stops: Integers
) -> list[Contribution]:
    """One contribution for each name, whose spans come in the order of the text."""
    groups = number(names, len(names))[1].astype(np.int64)
    totals = np.bincount(groups, values)
    ranked = (-totals).argsort(kind="stable")
    # Sorted as one number each, which also drops repeats: "…" is three tokens in one place.
    _, order = np.unique(ranked.argsort()[groups] << 32 | starts + stops, return_index=True)
    where = list(zip(starts[order].tolist(), stops[order].tolist(), strict=True))
    bounds = pairwise([0, *np.bincount(groups[order])[ranked].cumsum().tolist()])
    spans = [where[first:end] for first, end in bounds]
    spellings = [text[own[0][0] : own[0][1]] for own in spans]
    return list(map(Contribution, spellings, totals[ranked].tolist(), spans))


def _occurrences(tokens: Tokens, featurizer: Featurizer) -> tuple[Ids, Integers, Integers]:
    """Each time that a term occurs: the term, its first token and its last."""
    lexicon, first_phrase = featurizer.lexicon, featurizer.weighting.first_phrase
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
