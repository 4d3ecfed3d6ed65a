"""Selects and weighs a corpus's terms, by the labels of some of its documents."""

from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dragpush.errors import DragpushError
from dragpush.execution.partitions import Partitioned
from dragpush.execution.threads import map_in_order
from dragpush.features import class_statistics
from dragpush.features.corpus import Corpus, TermCounts
from dragpush.features.counting import renumber_terms
from dragpush.features.featurizer import Featurizer
from dragpush.features.style import LONG
from dragpush.features.usage import moments_of
from dragpush.features.vocabulary import Terms, subset
from dragpush.features.weighting import (
    Weighting,
    class_aware,
    drop_faint,
    inverse_frequencies,
    weigh,
)
from dragpush.jit.arrays import Doubles, Flags, Floats, Ids
from dragpush.options import Options
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.renumbering import new_ids_for
from dragpush.sparse.rows import Rows, in_parts, trimmed
from dragpush.text.phrases import EDGE, words_of
from dragpush.text.pieces import NO_PIECES

_FAINTEST, _FAINT_SHARE = 0.02, 0.25


class Weighed(NamedTuple):
    """A corpus as rows to learn from, and the means to make such rows from new text."""

    partitioned: Partitioned[Rows]
    terms: int
    words: int  # of those, the whole words
    featurizer: Callable[[], Featurizer]  # built only if asked for: a fold needs none
    moments: Callable[[], Floats]  # each term's sum and sum of squares; worked out on first use
    dropped: bytes  # a term list of the commonest words that were not selected

    @property
    def rows(self) -> Rows:
        """All the rows of a corpus that has a single partition."""
        return self.partitioned.local().get(0)


def uses_labels(corpus: Corpus, options: Options) -> bool:
    """Whether labels affect the rows, so that each fold must weigh the corpus anew."""
    return corpus.style.pieces != NO_PIECES or options.max_features is not None


def weigh_corpus(
    corpus: Corpus,
    labels: IdLists | None,
    options: Options,
    included: Flags | None = None,
    consume: bool = False,
    thin: bool = False,
    hidden: Flags | None = None,
) -> Weighed:
    """Select a corpus's terms, and turn its counts into weighted rows.

    Only the labels of the `included` documents are read. `consume` overwrites the counts.
    `thin` lets it leave out values too small to teach anything, of which long texts have many.
    A featurizer that may be saved is given `hidden` terms, which it leaves out and counts as
    unknown ones. It also keeps its stems.
    """
    frequencies, documents, count = corpus.frequencies, len(corpus.keys), len(corpus.frequencies)
    gain: Doubles | None = None
    spread: Floats = np.ones(count, np.float32)
    if labels is not None and uses_labels(corpus, options):
        by_class = _class_counts(corpus, labels, included, options)
        if options.max_features:
            gain = class_statistics.information_gain(*by_class, count)
        if corpus.style.pieces != NO_PIECES:
            spread = class_statistics.unevenness(*by_class, count)
        del by_class

    allowed = np.ones(count, bool) if hidden is None else ~hidden
    kept = _select_terms(corpus, allowed, gain, options)
    unknown = 0.0
    if corpus.style.pieces == NO_PIECES:
        factors = inverse_frequencies(frequencies, documents)
    else:
        factors = class_aware(frequencies, documents, spread)
        if len(kept) == allowed.sum():  # or else a term that the model lacks may be a common one
            unknown = float(np.median(factors[frequencies == frequencies.min()]))
    new_ids = None
    if len(kept) < count:
        new_ids, factors = new_ids_for(kept, count), factors[kept]
    first_piece, first_phrase = np.searchsorted(kept, corpus.lexicon.bounds).tolist()
    weighting = Weighting(
        factors, options.sublinear_tf, first_piece, first_phrase, corpus.style.piece_length, unknown
    )
    in_memory = corpus.counts.is_whole
    weigher = _Weigher(
        new_ids,
        corpus.lexicon.bounds,
        weighting,
        thin=thin and corpus.style is LONG,
        consume=consume and in_memory,
        threads=options.threads if in_memory else 1,
    )
    partitioned = corpus.counts.mapped("Weighing documents", weigher.rows_of)

    @cache
    def featurizer() -> Featurizer:
        alphabet, whole = corpus.lexicon.alphabet, len(kept) == count
        terms = corpus.terms if whole else subset(corpus.terms, kept)
        stemming = corpus.stemming
        if stemming and hidden is not None:
            stemming = stemming.keeping(corpus.unstemmed, terms.words)
        return Featurizer(alphabet, stemming, terms, weighting, corpus.lexicon if whole else None)

    moments = cache(partial(moments_of, partitioned, len(kept)))
    dropped = _dropped_words(corpus, kept, allowed, options)
    return Weighed(partitioned, len(kept), first_piece, featurizer, moments, dropped)


def _best_terms(terms: Terms, merit: Doubles, count: int) -> Ids:
    """The ids of the `count` terms of most merit, ascending. A phrase brings its words along."""
    merit, words = merit.copy(), words_of(terms.phrases)
    phrases, places = np.nonzero((words >= 0) & (words != EDGE))
    np.maximum.at(merit, words[phrases, places], merit[len(merit) - len(words) + phrases])
    return np.sort(np.argsort(-merit, kind="stable")[:count]).astype(np.uint32)


def _select_terms(corpus: Corpus, allowed: Flags, gain: Doubles | None, options: Options) -> Ids:
    """The ids of the `allowed` terms that pass `min_df` and `max_features`, ascending."""
    frequent, words = allowed & (corpus.frequencies >= options.min_df), corpus.lexicon.is_word
    if not (allowed & words).any():
        raise DragpushError("The texts hold only one-off numbers and codes, which a model omits.")
    if not (frequent & words).any():
        raise DragpushError(
            f"No word occurs in {options.min_df} documents. "
            f"Lower min_df to {corpus.frequencies[allowed & words].max()} or less."
        )
    if not options.max_features or frequent.sum() <= options.max_features:
        return np.flatnonzero(frequent).astype(np.uint32)
    if gain is None:
        raise DragpushError("max_features chooses terms by their labels, so it needs labels.")
    return _best_terms(corpus.terms, np.where(frequent, gain, -np.inf), options.max_features)


def _dropped_words(corpus: Corpus, kept: Ids, allowed: Flags, options: Options) -> bytes:
    """A term list of recurring words that selection left out, so that `update` adds none back."""
    if len(kept) == allowed.sum():
        return b""
    frequencies = (corpus.frequencies * allowed)[: corpus.terms.bounds[0]].astype(np.int64)
    frequencies[kept[kept < len(frequencies)]] = 0
    recurring = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies > 1)]
    if options.max_size:
        recurring = recurring[: len(kept) // 10]
    return subset(corpus.terms, np.sort(recurring).astype(np.uint32)).words


def _class_counts(
    corpus: Corpus, labels: IdLists, included: Flags | None, options: Options
) -> class_statistics.Totals:
    """For each class, in how many of its documents each term occurs."""
    included = np.ones(labels.documents, bool) if included is None else included
    classes, count = class_statistics.classes_of(labels, included)
    terms, room = len(corpus.frequencies), options.budget.sparse_entries
    summing = class_statistics.ClassSummer(count, terms, True, room)
    parts = [classes.part(span) for span in corpus.counts.spans]
    return corpus.counts.merged(partial(summing.over, attrgetter("rows")), summing.merge, parts)


class _Weigher(NamedTuple):
    """Turns one partition's counts into rows."""

    new_ids: Ids | None
    bounds: tuple[int, int]  # the first piece and the first phrase, by the old ids
    weighting: Weighting
    thin: bool
    consume: bool
    threads: int | None

    def rows_of(self, counts: TermCounts) -> Rows:
        rows, moves = counts.rows, self.thin or self.new_ids is not None
        if not self.consume:
            terms = rows.terms.copy() if moves else rows.terms
            rows = Rows(rows.offsets.copy(), terms, rows.values.copy())
        misses = counts.misses.copy()

        def weigh_part(job: tuple[Rows, Floats]) -> None:
            if self.new_ids is not None:
                renumber_terms(job[0], self.new_ids, self.bounds, job[1])
            weigh(*job, self.weighting)

        parts = in_parts(rows)
        own_misses = np.split(misses, np.cumsum([len(part.offsets) - 1 for part in parts[:-1]]))
        list(map_in_order(weigh_part, list(zip(parts, own_misses, strict=True)), self.threads))
        if moves:
            drop_faint(rows, _FAINTEST * self.thin, _FAINT_SHARE)
        return trimmed(rows)
