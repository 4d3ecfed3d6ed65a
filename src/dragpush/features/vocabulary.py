"""Learns a vocabulary and its weighting from training text."""

from itertools import pairwise

import numpy as np

from dragpush.features.alphabet import current_alphabet
from dragpush.features.counting import add_document_frequencies, translate
from dragpush.features.folding import fold
from dragpush.features.key_index import number
from dragpush.features.selection import information_gain
from dragpush.features.stemming import stem, stemming_for
from dragpush.features.tokens import spell, split, split_lists, sum_keys
from dragpush.features.vectorizer import Counted, Vectorizer, count_words, renumber
from dragpush.features.weighting import Weighting, inverse_frequencies, weigh
from dragpush.inputs.texts import Texts
from dragpush.options import Options
from dragpush.runtime.arrays import NO_ID, Ids, Keys
from dragpush.runtime.errors import DragpushError
from dragpush.runtime.label_sets import LabelSets
from dragpush.runtime.progress import tracked
from dragpush.runtime.rows import Rows
from dragpush.runtime.threads import map_in_order

# Larger blocks leave less to merge on one thread; smaller ones stay in the processor's cache.
_BLOCK_BYTES = 2**20


def fit_vectorizer(
    texts: Texts, labels: LabelSets | None, options: Options
) -> tuple[Vectorizer, list[Rows]]:
    """The vectorizer, and the texts as it would transform them, in blocks."""
    if not len(texts):
        raise DragpushError("There are no texts.")
    paper = options.features == "paper"
    alphabet = current_alphabet(symbols=not paper)
    language = options.language or ("english" if paper else None)
    stemming = stemming_for(language, drops_numbers=paper) if language else None

    def renumber_all(blocks: list[Rows], new_ids: Ids) -> list[Rows]:
        return list(map_in_order(lambda rows: renumber(rows, new_ids), blocks, options.threads))

    spans = texts.spans(_BLOCK_BYTES)
    counting = map_in_order(lambda s: count_words(texts.block(s), alphabet), spans, options.threads)
    blocks, terms = _merge(list(tracked("Counting words", counting, len(spans))))
    if stemming:
        terms, stem_ids = stem(terms, stemming)
        blocks = renumber_all(blocks, stem_ids)

    frequencies = np.zeros(terms.count(b" "), np.uint32)
    for rows in blocks:
        add_document_frequencies(rows.terms, frequencies)
    kept = _select(blocks, labels, frequencies, options)
    if len(kept) < len(frequencies):
        new_ids = np.full(len(frequencies), NO_ID, np.uint32)
        new_ids[kept] = np.arange(len(kept))
        blocks = renumber_all(blocks, new_ids)
        terms, frequencies = spell(split_lists([terms]), kept).tobytes(), frequencies[kept]

    weighting = Weighting(inverse_frequencies(frequencies, len(texts)), options.sublinear_tf)
    list(map_in_order(lambda rows: weigh(rows, weighting), blocks, options.threads))
    vectorizer = Vectorizer(alphabet, stemming, terms, weighting)
    if not vectorizer.is_word.any():
        raise DragpushError(f"The texts hold no words{', stop words aside' if stemming else ''}.")
    return vectorizer, blocks


def text_keys(texts: Texts, options: Options) -> Keys:
    """Equal for texts that differ only in case, spacing, punctuation or word order."""
    keys, alphabet = np.empty(len(texts), np.uint64), current_alphabet(symbols=False)

    def fill(span: slice) -> None:
        sum_keys(split(fold(texts.block(span), alphabet)), keys[span])

    list(map_in_order(fill, texts.spans(_BLOCK_BYTES), options.threads))
    return keys


def _merge(counted: list[Counted]) -> tuple[list[Rows], bytes]:
    """Put all blocks on one vocabulary. Its order, by first appearance, is the same however the
    texts were cut into blocks."""
    tokens = split_lists([block.words for block in counted])
    _, ids, firsts = number(tokens.keys, len(tokens.keys) // 4)
    for block, (start, stop) in zip(counted, pairwise(tokens.offsets), strict=True):
        translate(block.rows.terms, ids[start:stop])
    return [block.rows for block in counted], spell(tokens, firsts).tobytes()


def _select(
    blocks: list[Rows], labels: LabelSets | None, frequencies: Ids, options: Options
) -> Ids:
    """The ids of the terms to keep, ascending."""
    kept = np.flatnonzero(frequencies >= options.min_df)
    if len(frequencies) and not len(kept):
        raise DragpushError(
            f"No term occurs in {options.min_df} documents. "
            f"Lower min_df to {frequencies.max()} or less."
        )
    if options.max_features and len(kept) > options.max_features:
        if labels is None:
            raise DragpushError("max_features chooses terms by their labels, so it needs labels.")
        gain = information_gain(blocks, labels, len(frequencies))[kept]
        kept = np.sort(kept[np.argsort(-gain, kind="stable")[: options.max_features]])
    return kept.astype(np.uint32)
