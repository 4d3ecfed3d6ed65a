"""Selects and weighs a corpus's terms, by the labels of some of its documents."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dragpush.features.class_statistics import (
    class_counts,
    information_gain,
    members_of,
    unevenness,
)
from dragpush.features.corpus import Corpus
from dragpush.features.counting import merge_repeats, translate
from dragpush.features.pieces import NO_PIECES
from dragpush.features.selection import best_terms, new_ids_for, subset
from dragpush.features.style import LONG
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import (
    Weighting,
    class_aware,
    drop_faint,
    inverse_frequencies,
    weigh,
)
from dragpush.options import Options
from dragpush.runtime.arrays import Doubles, Ids, Integers
from dragpush.runtime.errors import DragpushError
from dragpush.runtime.id_lists import IdLists
from dragpush.runtime.rows import Rows
from dragpush.runtime.threads import map_in_order

_FAINTEST, _FAINT_SHARE = 0.02, 0.25
_NON_ZEROS_PER_TASK = 2**19


class Weighed(NamedTuple):
    rows: Rows
    terms: int
    vectorizer: Callable[[], Vectorizer]  # built only if asked for: a fold needs none
    dropped: bytes  # a term list of the words that recur but were not selected


def uses_labels(corpus: Corpus, options: Options) -> bool:
    return corpus.style.pieces != NO_PIECES or options.max_features is not None


def weigh_corpus(
    corpus: Corpus,
    labels: IdLists | None,
    options: Options,
    included: Integers | None = None,
    consume: bool = False,
    thin: bool = False,
) -> Weighed:
    """Only the labels of the `included` documents are read. `consume` overwrites the counts.

    `thin` lets it leave out values too small to teach anything, of which long texts have many.
    """
    rows, frequencies = corpus.counts, corpus.frequencies
    documents, count = len(rows.offsets) - 1, len(frequencies)
    gain: Doubles | None = None
    spread: Doubles = np.ones(count)
    if labels is not None and uses_labels(corpus, options):
        members = members_of(labels, np.arange(documents) if included is None else included)
        by_class = class_counts(rows, members, count)
        if options.max_features:
            gain = information_gain(by_class, members.sizes, count)
        if corpus.style.pieces != NO_PIECES:
            spread = unevenness(by_class, members.sizes, count)

    kept = _select(corpus, gain, options)
    thin = thin and corpus.style is LONG
    if not consume:
        moves = thin or len(kept) < count
        rows = Rows(
            rows.offsets.copy(), rows.terms.copy() if moves else rows.terms, rows.values.copy()
        )
    if len(kept) < count:
        translate(rows.terms, new_ids_for(kept, count))
        rows, frequencies, spread = merge_repeats(rows), frequencies[kept], spread[kept]

    unknown = 0.0
    if corpus.style.pieces == NO_PIECES:
        factors = inverse_frequencies(frequencies, documents)
    else:
        factors = class_aware(frequencies, documents, spread)
        if len(kept) == count:  # or else dropped terms would dilute new texts and not these
            rarest = factors[frequencies == frequencies.min()]
            unknown = float(np.median(rarest[:: 1 + len(rarest) // 1000]))
    first_piece, first_phrase = np.searchsorted(kept, corpus.terms.bounds).tolist()
    weighting = Weighting(
        factors, options.sublinear_tf, first_piece, first_phrase, corpus.style.piece_length, unknown
    )
    _weigh_in_parts(rows, weighting, options.threads)
    if thin:
        drop_faint(rows, _FAINTEST, _FAINT_SHARE)
        rows = Rows(rows.offsets, rows.terms[: rows.offsets[-1]], rows.values[: rows.offsets[-1]])

    def vectorizer() -> Vectorizer:
        alphabet, whole = corpus.lexicon.alphabet, len(kept) == count
        terms = corpus.terms if whole else subset(corpus.terms, kept)
        return Vectorizer(
            alphabet, corpus.stemming, terms, weighting, corpus.lexicon if whole else None
        )

    dropped = b""
    if len(kept) < count:
        recurring = np.flatnonzero(corpus.frequencies[: corpus.terms.bounds[0]] > 1)
        dropped = subset(corpus.terms, np.setdiff1d(recurring, kept).astype(np.uint32)).words
    return Weighed(rows, len(kept), vectorizer, dropped)


def _select(corpus: Corpus, gain: Doubles | None, options: Options) -> Ids:
    """The ids of the terms to keep, ascending."""
    frequent = corpus.frequencies >= options.min_df
    if not (frequent & corpus.lexicon.is_word).any():
        raise DragpushError(
            f"No word occurs in {options.min_df} documents. "
            f"Lower min_df to {corpus.frequencies[corpus.lexicon.is_word].max()} or less."
        )
    if not options.max_features or frequent.sum() <= options.max_features:
        return np.flatnonzero(frequent).astype(np.uint32)
    if gain is None:
        raise DragpushError("max_features chooses terms by their labels, so it needs labels.")
    return best_terms(corpus.terms, np.where(frequent, gain, -np.inf), options.max_features)


def _weigh_in_parts(rows: Rows, weighting: Weighting, threads: int | None) -> None:
    tasks = 1 + len(rows.terms) // _NON_ZEROS_PER_TASK
    cuts = [(len(rows.offsets) - 1) * task // tasks for task in range(tasks + 1)]
    parts = [
        rows._replace(offsets=rows.offsets[start : stop + 1]) for start, stop in pairwise(cuts)
    ]
    no_misses = np.zeros((0, 2), np.float32)
    list(map_in_order(lambda part: weigh(part, no_misses, weighting), parts, threads))
