"""The words behind a score, and behind a label."""

from itertools import chain, pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np

from dragpush.features.embedding import Embedding
from dragpush.features.featurizer import Featurizer
from dragpush.inputs.labels import Label
from dragpush.jit.arrays import Doubles, Flags, Integers, Keys
from dragpush.sparse.entries import entries_of, weights_for
from dragpush.sparse.key_index import number
from dragpush.sparse.operations import transposed
from dragpush.sparse.ranking import largest_in_each
from dragpush.sparse.rows import owners_of
from dragpush.sparse.table import Linear, Table
from dragpush.text.scanning import Span, located_tokens

_COMMON_TERMS = 20_000  # among which the strongest are sought
_FAINTEST = 0.005  # contribution that is worth naming


class Contribution(msgspec.Struct, gc=False):
    """What one word or phrase adds to a score."""

    text: str  # a word or a phrase, as it is first spelled in the text
    value: float  # positive is for the label, and negative against
    spans: list[Span]  # everywhere that it stands


class Meaning(NamedTuple):
    """What an encoder adds to one score."""

    total: float
    values: Doubles  # for each of the encoder's tokens
    spans: Integers


class Explanation(msgspec.Struct, frozen=True):
    """`score` is `bias` plus all the contributions. A word's includes those of its pieces."""

    text: str
    label: Label | None
    confidence: float | None
    score: float
    bias: float
    contributions: list[Contribution]  # largest first

    def as_dict(self) -> dict[str, Any]:
        """The explanation in JSON's types."""
        return dict(msgspec.to_builtins(self))

    def highlights(self) -> list[tuple[str, float]]:
        """The whole text in stretches, each with its weight as a share of the largest."""
        spans = [each.spans for each in self.contributions]
        sizes = np.fromiter(map(len, spans), np.int64, len(spans))
        # Each place of a word shows its whole contribution, or a repeated one would look minor.
        values = np.array([each.value for each in self.contributions]).repeat(sizes)
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64)
        # A weight is added where its span starts, and taken away where it stops.
        steps = np.bincount(ends, (values[:, None] * (1, -1)).ravel(), len(self.text) + 1)
        weights = steps.cumsum()[:-1]
        tenths = np.rint(weights * (10 / (np.abs(weights).max(initial=0) or 1))).astype(np.int8)
        starts = np.flatnonzero(np.diff(tenths, prepend=np.inf))
        stretches = [self.text[a:b] for a, b in pairwise([*starts.tolist(), len(self.text)])]
        return list(zip(stretches, (tenths[starts] / 10).tolist(), strict=True))

    def strongest(self, k: int = 8) -> tuple[list[Contribution], list[Contribution]]:
        """Up to k contributions that speak most for the label, and k that speak most against it."""
        return (
            [each for each in self.contributions[:k] if each.value > _FAINTEST],
            [each for each in self.contributions[::-1][:k] if each.value < -_FAINTEST],
        )

    def __str__(self) -> str:
        if self.label is None:
            return "No label: the text has no word that the model knows."
        favouring, opposing = (
            ", ".join(f"{' '.join(c.text.split())} {c.value:+.2f}" for c in side) or "none"
            for side in self.strongest()
        )
        return (
            f"{self.label} ({min(self.confidence or 0, 0.99):.0%}): score {self.score:.2f}, of "
            f"which the bias is {self.bias:+.2f}\n"
            f"for: {favouring}\nagainst: {opposing}"
        )


def contributions_to(
    label: int, text: str, featurizer: Featurizer, linear: Linear, meaning: Meaning | None = None
) -> tuple[list[Contribution], float]:
    """What each word and phrase of the text adds to that label's score, largest first; and the
    bias."""
    tokens, spans = located_tokens(text, featurizer.lexicon.alphabet, featurizer.stemming)
    terms, values, firsts, lasts = featurizer.occurrences(tokens)
    shares = values * weights_for(linear.table, terms, label)
    # A word takes what its pieces bring, and what it brings by starting or ending the text.
    single, phrases = firsts == lasts, (firsts != lasts).nonzero()[0]
    credit: Any = np.bincount(firsts, shares * single, len(spans))
    counts, bias = np.bincount(firsts[single], minlength=len(spans)), float(linear.bias[label])
    if meaning and len(spans):
        extra, is_read = _credited(meaning, spans, tokens.keys)
        credit, counts = credit + extra, counts + is_read
    elif meaning:  # of stop words alone
        bias += meaning.total
    words = counts.nonzero()[0]
    found = _grouped(
        text,
        np.concatenate([tokens.keys[words], terms[phrases]]),
        np.concatenate([credit[words], shares[phrases]]),
        spans[np.concatenate([words, firsts[phrases]]), 0],
        spans[np.concatenate([words, lasts[phrases]]), 1],
    )
    return found, bias


def meaning_for(label: int, text: str, embedding: Embedding, table: Table) -> Meaning | None:
    """What the text's vector adds to that label's score; None if it has no vector."""
    vector, parts, spans = embedding.encoder.read(text)
    if not vector.any():
        return None
    columns = np.arange(table.terms - len(vector), table.terms, dtype=np.uint32)
    weights = embedding.weight * weights_for(table, columns, label).astype(np.float64)
    values = (parts - embedding.mean / len(parts)) @ weights
    return Meaning(float((vector - embedding.mean) @ weights), values, spans)


def _credited(meaning: Meaning, spans: Integers, keys: Keys) -> tuple[Doubles, Flags]:
    """Each word's part of the meaning, and whether the encoder read it. A token's value goes to
    the word in which it ends. What is left, as from the marks around a text, is shared evenly."""
    starts, stops = meaning.spans.T
    owners = np.searchsorted(spans[:, 1], stops).clip(max=len(spans) - 1)
    inside = (starts < stops) & (spans[owners, 0] < stops) & (stops <= spans[owners, 1])
    credit = np.bincount(owners[inside], meaning.values[inside], len(spans)).astype(np.float64)
    is_read = np.bincount(owners[inside], minlength=len(spans)) >= inside.any()
    # Every token also carries the sense of the whole text. A repeated word gets that part once, or
    # "the" would outweigh the words that decide.
    _, words, repeats = np.unique(keys[is_read], return_inverse=True, return_counts=True)
    common = np.median(np.bincount(words, credit[is_read]) / repeats)
    credit[is_read] -= common * (1 - 1 / repeats[words])
    credit[is_read] += (meaning.total - credit.sum()) / (len(repeats) * repeats[words])
    return credit, is_read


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


def strongest_terms(featurizer: Featurizer, table: Table, count: int) -> list[list[str]]:
    """For each label, the words and phrases that did most for it over the training documents."""
    mass = featurizer.usage.mass
    common = featurizer.readable_terms(_COMMON_TERMS + 50 * table.labels)
    entries = entries_of(table, common)
    strengths = entries._replace(values=entries.values * np.sqrt(mass[common])[owners_of(entries)])
    best = largest_in_each(transposed([strengths], table.labels), min(count, len(common) + 1))
    names = featurizer.spellings(common[best.terms])
    return [names[start:stop] for start, stop in pairwise(best.offsets.tolist())]
