"""Finds and counts the terms of text that comes in partitions, in bounded memory.

The text is read three times: for words, for phrases, and to count. Where all terms fit, they are
those that `count_corpus` finds. Where not, the rarest are dropped as the count goes on.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from dragpush.execution.partitions import Partitioned, Partitions, merge_as_they_come
from dragpush.features.corpus import Corpus, TermCounts, distinct, require_words, rules_for
from dragpush.features.counting import count_terms, document_keys
from dragpush.features.featurizer import BLOCK_BYTES
from dragpush.features.tallies import Tally, merge_tallies, tally_size
from dragpush.features.vocabulary import Lexicon, Terms, build_lexicon, count_tokens, with_phrases
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import NO_ID, Ids, Keys
from dragpush.options import Options
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.key_index import find
from dragpush.sparse.rows import concatenate, frequencies_in
from dragpush.text.alphabet import PUNCTUATION, Alphabet
from dragpush.text.phrases import sightings, within
from dragpush.text.pieces import NO_PIECES, cut_pieces
from dragpush.text.scanning import scan
from dragpush.text.stemming import Stemming
from dragpush.text.tokens import Tokens, count_digits, first_entries, spell, split_lists

_HEADROOM = 2  # candidates for each place, so that a term can prove itself


class _Reader(NamedTuple):
    alphabet: Alphabet
    stemming: Stemming | None

    def __call__(self, texts: Texts, span: slice | None = None) -> Tokens:
        return scan(texts.block(span or slice(0, len(texts))), self.alphabet, self.stemming)


class _Words(NamedTuple):
    tally: Tally
    document_keys: Keys
    unstemmed: Tally


def count_in_shards(
    texts: Texts, partitioned: Partitioned[Texts], options: Options, most_terms: int
) -> Corpus:
    """The corpus has the documents in the order of the partitions."""
    style, stemming, alphabet = rules_for(texts, options)
    read, plain = _Reader(alphabet, stemming), style.pieces == NO_PIECES
    most_words = most_terms if plain else most_terms // 4
    room = _HEADROOM * most_words
    found = partitioned.merged(partial(_words_on, read, room), partial(_merge_words, room))
    words = merge_tallies(most_words, [found.tally])
    terms = Terms(
        words.spelling,
        _pieces_of(words, alphabet, style.pieces, most_words),
        piece_style=style.pieces,
    )
    lexicon = build_lexicon(terms, alphabet)
    require_words(lexicon, stemming)

    if not plain:
        most, enough = most_terms - len(lexicon.is_word), style.phrase_documents
        search = partial(_phrases_on, read, lexicon, most, enough)
        phrases = merge_tallies(
            most, [partitioned.merged(search, partial(merge_tallies, _HEADROOM * most))]
        )
        terms = terms._replace(phrases=np.sort(phrases.keys[phrases.counts >= enough]))
        lexicon = with_phrases(lexicon, terms.phrases)

    counts = partitioned.mapped("Counting terms", partial(_count, read, lexicon))
    frequencies = counts.merged(partial(_frequencies_on, len(lexicon.is_word)), np.add.reduce)
    return Corpus(
        style,
        stemming,
        terms,
        lexicon,
        counts,
        frequencies.astype(np.uint32),
        found.document_keys,
        count_digits(terms.words),
        found.unstemmed.spelling,
    )


def _words_on(read: _Reader, room: int, partitions: Partitions[Texts]) -> _Words:
    parts = partitions.each("Reading words", partial(_words_in, read))
    return merge_as_they_come(
        parts, partial(_merge_words, room), lambda part: tally_size(part.tally)
    )


def _words_in(read: _Reader, texts: Texts) -> _Words:
    tokens = read._replace(stemming=None)(texts)
    words, keys = _tally_of(tokens, read.alphabet)
    if not read.stemming:
        return _Words(words, keys, Tally(words.keys[:0], words.counts[:0]))
    return _Words(*_tally_of(read.stemming.apply(tokens), read.alphabet), unstemmed=words)


def _tally_of(tokens: Tokens, alphabet: Alphabet) -> tuple[Tally, Keys]:
    """How many documents have each word, and each document's key."""
    ids, spelling = distinct(tokens, share=8)
    words = split_lists([spelling])
    is_word = first_entries(words, alphabet) != PUNCTUATION
    keys = document_keys(IdLists(tokens.offsets, ids), words.keys * is_word)
    documents = np.bincount(
        count_terms(tokens.offsets.copy(), ids).terms, minlength=len(words.keys)
    )
    return Tally(words.keys, documents, spelling), keys


def _merge_words(room: int, parts: list[_Words]) -> _Words:
    words, keys, unstemmed = map(list, zip(*parts, strict=True))
    return _Words(merge_tallies(room, words), np.concatenate(keys), merge_tallies(room, unstemmed))


def _pieces_of(words: Tally, alphabet: Alphabet, style: int, most: int) -> bytes:
    everyone = np.arange(len(words.keys), dtype=np.uint32)
    pieces = cut_pieces(split_lists([words.spelling]), everyone, alphabet, style)
    spelling = spell(pieces, np.arange(len(pieces.keys), dtype=np.uint32)).tobytes()
    counts = np.repeat(words.counts, np.diff(pieces.offsets))
    return merge_tallies(most, [Tally(pieces.keys, counts, spelling)]).spelling


def _phrases_on(
    read: _Reader, lexicon: Lexicon, most: int, enough: int, partitions: Partitions[Texts]
) -> Tally:
    # Partitions are fair samples, so once common phrases fill every place, more changes little.
    return merge_as_they_come(
        partitions.each("Finding phrases", partial(_phrases_in, read, lexicon)),
        partial(merge_tallies, _HEADROOM * most),
        tally_size,
        suffices=lambda tally: int((tally.counts > enough).sum()) >= most,
    )


def _phrases_in(read: _Reader, lexicon: Lexicon, texts: Texts) -> Tally:
    known, seen = len(lexicon.words.keys), []
    for span in texts.spans(BLOCK_BYTES):
        tokens = read(texts, span)
        ids: Ids = np.minimum(find(lexicon.words, tokens.keys), known)
        seen.append(sightings(IdLists(tokens.offsets, ids), lexicon.joins, NO_ID))
    codes, documents = np.unique(np.concatenate(seen), return_counts=True)
    kept = within(codes, known)
    return Tally(codes[kept], documents[kept])


def _count(read: _Reader, lexicon: Lexicon, texts: Texts) -> TermCounts:
    parts = [count_tokens(read(texts, span), lexicon) for span in texts.spans(BLOCK_BYTES)]
    rows, misses = zip(*parts, strict=True)
    return TermCounts(concatenate(list(rows)), np.concatenate(misses))


def _frequencies_on(terms: int, partitions: Partitions[TermCounts]) -> Ids:
    return frequencies_in((counts.rows for counts in partitions), terms)
