"""Finds the terms of training text, and counts them. Labels play no part in this."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dragpush.errors import DragpushError
from dragpush.execution.partitions import Partitioned
from dragpush.execution.progress import tracked
from dragpush.execution.threads import Item, Result, both, map_in_order
from dragpush.features.counting import document_keys
from dragpush.features.style import Style, style_for
from dragpush.features.vocabulary import Lexicon, Terms, build_lexicon, count_words, with_phrases
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import NO_ID, Floats, Ids, Keys
from dragpush.options import Options
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.key_index import number
from dragpush.sparse.renumbering import translated
from dragpush.sparse.rows import Rows, concatenate, count_uses
from dragpush.text.alphabet import JOINING, Alphabet, current_alphabet
from dragpush.text.phrases import seen_enough, sightings
from dragpush.text.pieces import NO_PIECES, cut_pieces
from dragpush.text.scanning import scan
from dragpush.text.stemming import Stemming, stemming_for
from dragpush.text.tokens import Tokens, count_digits, first_entries, spell, split_lists


class TermCounts(NamedTuple):
    rows: Rows
    misses: Floats = np.zeros((0, 2), np.float32)  # see `count_words`; none if no word is unknown


class Corpus(NamedTuple):
    style: Style
    stemming: Stemming | None
    terms: Terms
    lexicon: Lexicon
    counts: Partitioned[TermCounts]
    frequencies: Ids  # for each term, the documents that have it
    keys: Keys  # for each document; equal for those with the same words in any order
    digits: Ids  # for each word, its digits and all its characters
    unstemmed: bytes  # a term list of the words before stemming; empty without stemming


class Rules(NamedTuple):
    """How text is cut into terms."""

    style: Style
    stemming: Stemming | None
    alphabet: Alphabet


class Found(NamedTuple):
    terms: Terms
    lexicon: Lexicon
    blocks: list[IdLists]  # the documents' words
    unstemmed: bytes


def _find_terms(texts: Texts, rules: Rules, threads: int | None) -> Found:
    (_, piece_style, _, phrase_documents), stemming, alphabet = rules

    def read(span: slice) -> tuple[IdLists, bytes]:
        tokens = scan(texts.block(span), alphabet, None)
        ids, words = distinct(tokens, share=8)
        return IdLists(tokens.offsets, ids), words

    blocks, words = _merge(_each("Reading words", read, texts.spans(largest=2**20), threads))
    unstemmed = words if stemming else b""
    if stemming:
        blocks, words = _stemmed(blocks, words, stemming)

    def with_pieces() -> tuple[Terms, Lexicon]:
        terms = Terms(words, _pieces_of(words, alphabet, piece_style), piece_style=piece_style)
        return terms, build_lexicon(terms, alphabet)

    if piece_style == NO_PIECES:
        return Found(*with_pieces(), blocks, unstemmed)
    sight = partial(
        sightings,
        joins=first_entries(split_lists([words]), alphabet) == JOINING,
        enough=phrase_documents,
    )
    seen = _each("Finding phrases", sight, blocks, threads)
    built, phrases = both(with_pieces, partial(seen_enough, seen, phrase_documents), threads)
    terms, lexicon = built
    return Found(terms._replace(phrases=phrases), with_phrases(lexicon, phrases), blocks, unstemmed)


def rules_for(texts: Texts, options: Options) -> Rules:
    if not len(texts):
        raise DragpushError("There are no texts.")
    style = style_for(options.features, texts)
    paper = options.features == "paper"
    language = options.language or ("english" if paper else None)
    stemming = stemming_for(language, drops_numbers=paper) if language else None
    return Rules(style, stemming, current_alphabet(style.symbols))


def require_words(lexicon: Lexicon, stemming: Stemming | None) -> None:
    if not lexicon.is_word.any():
        raise DragpushError(f"The texts hold no words{', stop words aside' if stemming else ''}.")


def count_corpus(texts: Texts, options: Options) -> Corpus:
    """In memory, where one reading of the text is enough."""
    corpus = count_by(rules_for(texts, options), texts, options.threads)
    require_words(corpus.lexicon, corpus.stemming)
    return corpus


def count_by(rules: Rules, texts: Texts, threads: int | None) -> Corpus:
    terms, lexicon, blocks, unstemmed = _find_terms(texts, rules, threads)
    word_keys = lexicon.words.keys * lexicon.is_word[: len(lexicon.words.keys)]
    no_unknown_words = IdLists(np.zeros(1, np.int64), np.zeros(0, np.uint32))

    keys, frequencies = list[Keys](), np.zeros(len(lexicon.is_word), np.uint32)

    total = len(blocks)

    def count(block: IdLists) -> tuple[Rows, Keys]:
        own_keys = document_keys(block, word_keys)
        return count_words(block, no_unknown_words, lexicon)[0], own_keys

    def parts() -> Iterator[Rows]:
        used_up = (blocks.pop(0) for _ in range(total))
        for rows, own_keys in map_in_order(count, used_up, threads if total > 1 else 1, ahead=1):
            keys.append(own_keys)
            count_uses(rows.terms, frequencies)
            yield rows

    counts = concatenate(tracked("Counting terms", parts(), total), total)
    whole = Partitioned.whole(TermCounts(counts), len(texts))
    return Corpus(
        rules.style,
        rules.stemming,
        terms,
        lexicon,
        whole,
        frequencies,
        np.concatenate(keys),
        count_digits(terms.words),
        unstemmed,
    )


def _each(
    stage: str, work: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> list[Result]:
    return list(tracked(stage, map_in_order(work, items, threads), len(items)))


def distinct(tokens: Tokens, share: int) -> tuple[Ids, bytes]:
    """Each token's id, and the term list. About one token in `share` is expected to be new."""
    _, ids, firsts = number(tokens.keys, len(tokens.keys) // share)
    return ids, spell(tokens, firsts).tobytes()


def _merge(blocks: list[tuple[IdLists, bytes]]) -> tuple[list[IdLists], bytes]:
    """Put all blocks on one list of words. Its order, by first appearance, is the same however the
    texts were cut into blocks."""
    tokens = split_lists([words for _, words in blocks])
    ids, words = distinct(tokens, share=4)
    pairs = zip(blocks, pairwise(tokens.offsets), strict=True)
    return [translated(block, ids[start:stop]) for (block, _), (start, stop) in pairs], words


def _stemmed(
    blocks: list[IdLists], words: bytes, stemming: Stemming
) -> tuple[list[IdLists], bytes]:
    stems, places = stemming.of_list(words)
    ids, spelling = distinct(stems, share=1)
    new_ids = np.append(ids, np.uint32(NO_ID))[np.minimum(places, len(ids))]
    return [translated(block, new_ids) for block in blocks], spelling


def _pieces_of(words: bytes, alphabet: Alphabet, style: int) -> bytes:
    if style == NO_PIECES:
        return b""
    tokens = split_lists([words])
    everyone = np.arange(len(tokens.keys), dtype=np.uint32)
    return distinct(cut_pieces(tokens, everyone, alphabet, style), share=2)[1]
