"""A fixed set of terms, and counting them in text. Ids go to words, then pieces, then phrases."""

from typing import NamedTuple

import numpy as np

from dragpush.features.counting import count_terms
from dragpush.jit.arrays import NO_ID, Flags, Floats, Ids, Keys, signed, unsigned
from dragpush.jit.intrinsics import WINDOW, copy_window
from dragpush.jit.kernel import allocating_kernel, inline, loop
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.key_index import KeyIndex, find, number
from dragpush.sparse.renumbering import new_ids_for
from dragpush.sparse.rows import Rows
from dragpush.text.alphabet import JOINING, PUNCTUATION, Alphabet
from dragpush.text.folding import SPACE
from dragpush.text.phrases import phrase_codes, renumbered
from dragpush.text.pieces import NO_PIECES, cut_pieces
from dragpush.text.tokens import Tokens, first_entries, spell, split_lists

_IDS_PER_WINDOW = WINDOW // 4


class Terms(NamedTuple):
    """The terms as a model file holds them."""

    words: bytes  # a term list
    pieces: bytes = b""  # a term list
    phrases: Keys = np.zeros(0, np.uint64)
    piece_style: int = NO_PIECES

    @property
    def bounds(self) -> tuple[int, int]:
        """The ids of the first piece and the first phrase."""
        words, pieces = (
            int(np.count_nonzero(np.frombuffer(text, np.uint8) == SPACE)) for text in self[:2]
        )
        return words, words + pieces


class Lexicon(NamedTuple):
    """The terms as kernels look them up."""

    alphabet: Alphabet
    words: KeyIndex
    pieces: KeyIndex
    phrases: KeyIndex
    piece_style: int
    word_pieces: IdLists  # for each word, its pieces' term ids; NO_ID for one that is no term
    joins: Flags  # for each word, whether it forms runs
    is_word: Flags  # for each term, whether it counts as a known word: not punctuation or a phrase

    @property
    def bounds(self) -> tuple[int, int]:
        """The ids of the first piece and the first phrase."""
        return len(self.words.keys), len(self.words.keys) + len(self.pieces.keys)


def build_lexicon(terms: Terms, alphabet: Alphabet) -> Lexicon:
    """Index the terms for look-up. Raises ValueError if one is malformed or listed twice."""
    words, (count, first_phrase) = split_lists([terms.words]), terms.bounds
    word_index = _index_of(words.keys, count)
    piece_index = _index_of(split_lists([terms.pieces]).keys, first_phrase - count)
    pieces = cut_pieces(words, np.arange(count, dtype=np.uint32), alphabet, terms.piece_style)
    entries = first_entries(words, alphabet)
    without_phrases = Lexicon(
        alphabet,
        word_index,
        piece_index,
        _index_of(terms.phrases[:0], 0),
        terms.piece_style,
        _piece_terms(pieces, piece_index, count),
        joins=entries == JOINING,
        is_word=np.append(entries != PUNCTUATION, np.ones(first_phrase - count, bool)),
    )
    return with_phrases(without_phrases, terms.phrases)


def with_phrases(lexicon: Lexicon, phrases: Keys) -> Lexicon:
    """Add phrases to a lexicon that has none yet."""
    is_word = np.append(lexicon.is_word, np.zeros(len(phrases), bool))
    return lexicon._replace(phrases=_index_of(phrases, len(phrases)), is_word=is_word)


def _index_of(keys: Keys, count: int) -> KeyIndex:
    index = number(keys, count)[0]
    if not len(keys) == len(index.keys) == count:
        raise ValueError("a term is malformed, or is listed twice")
    return index


@allocating_kernel
def count_tokens(tokens: Tokens, lexicon: Lexicon) -> tuple[Rows, Floats]:
    """Each document's term counts from its tokens, and its numbers of unknown words and pieces."""
    ids = find(lexicon.words, tokens.keys)
    unknown = np.empty(len(ids), np.uint32)
    unknown = unknown[: _number_unknown(ids, len(lexicon.words.keys), unknown)]
    if lexicon.piece_style == NO_PIECES:
        unknown = unknown[:0]
    pieces = cut_pieces(tokens, unknown, lexicon.alphabet, lexicon.piece_style)
    unknown_pieces = _piece_terms(pieces, lexicon.pieces, len(lexicon.words.keys))
    return count_words(IdLists(tokens.offsets, ids), unknown_pieces, lexicon)


@allocating_kernel
def count_words(words: IdLists, unknown_pieces: IdLists, lexicon: Lexicon) -> tuple[Rows, Floats]:
    """Each document's term counts from its word ids, and its numbers of unknown words and pieces.

    The j-th unknown word has the j-th id past the words, and list j of `unknown_pieces`.
    """
    misses = np.empty((len(words.offsets) - 1, 2), np.float32)
    if lexicon.piece_style == NO_PIECES:
        _drop_unknown(words.ids, len(lexicon.words.keys), misses)
        return count_terms(words.offsets, words.ids), misses
    offsets, codes = phrase_codes(words, lexicon.joins)
    phrases = IdLists(offsets, find(lexicon.phrases, codes))
    size = len(codes) + _expanded_size(words.ids, unknown_pieces, lexicon) + _IDS_PER_WINDOW
    terms = IdLists(np.empty(len(offsets), np.int64), np.empty(size, np.uint32))
    _expand(words, unknown_pieces, phrases, lexicon, terms, misses)
    return count_terms(terms.offsets, terms.ids[: terms.offsets[-1]]), misses


@allocating_kernel
def _piece_terms(pieces: Tokens, index: KeyIndex, first: int) -> IdLists:
    """With a window's room after the ids, so that `_expand` can copy whole windows."""
    found = find(index, pieces.keys)
    ids = np.empty(len(found) + _IDS_PER_WINDOW, np.uint32)
    for place in range(len(found)):
        ids[place] = min(found[place] + first, NO_ID)
    return IdLists(pieces.offsets, ids)


@loop
def _number_unknown(ids: Ids, known: int, positions: Ids) -> int:
    count = 0
    for position in range(len(ids)):
        if ids[position] == NO_ID:
            ids[position], positions[unsigned(count)] = known + count, position
            count += 1
    return count


@loop
def _drop_unknown(ids: Ids, known: int, misses: Floats) -> None:
    for position in range(len(ids)):
        ids[position] = ids[position] if ids[position] < known else NO_ID
    for document in range(len(misses)):
        misses[document, 0] = misses[document, 1] = 0


@loop
def _expanded_size(ids: Ids, unknown_pieces: IdLists, lexicon: Lexicon) -> int:
    size, offsets = len(ids) + unknown_pieces.offsets[-1], lexicon.word_pieces.offsets
    for word in ids:
        if word < len(offsets) - 1:
            size += offsets[unsigned(word + 1)] - offsets[word]
    return int(size)


@loop
def _expand(
    words: IdLists,
    unknown_pieces: IdLists,
    phrases: IdLists,
    lexicon: Lexicon,
    out: IdLists,
    misses: Floats,
) -> None:
    """List each document's words, their pieces, and its phrases."""
    known = len(lexicon.words.keys)
    to = out.offsets[0] = signed(0)
    for document in range(len(misses)):
        start, unknown_words = to, 0
        for position in range(words.offsets[document], words.offsets[document + 1]):
            word = signed(words.ids[unsigned(position)])
            if word < known:
                out.ids[unsigned(to)] = word
                to = _append_list(lexicon.word_pieces, word, out.ids, to + 1)
            else:
                unknown_words += 1
                to = _append_list(unknown_pieces, word - known, out.ids, to)
        missing = 0
        for position in range(start, to if unknown_words else start):
            missing += out.ids[unsigned(position)] == NO_ID
        misses[document, 0], misses[document, 1] = unknown_words, missing
        for position in range(phrases.offsets[document], phrases.offsets[document + 1]):
            phrase = phrases.ids[unsigned(position)]
            out.ids[unsigned(to)] = phrase + known + len(lexicon.pieces.keys)
            to += phrase != NO_ID
        out.offsets[document + 1] = to


@inline
def _append_list(lists: IdLists, index: int, out: Ids, to: int) -> int:
    """A whole window at a time, so that no branch depends on the usual lengths."""
    start, stop = lists.offsets[unsigned(index)], lists.offsets[unsigned(index + 1)]
    copy_window(lists.ids, start, out, to)
    for done in range(_IDS_PER_WINDOW, stop - start, _IDS_PER_WINDOW):
        copy_window(lists.ids, start + done, out, to + done)
    return int(to + stop - start)


def subset(terms: Terms, kept: Ids) -> Terms:
    """Only the `kept` terms: words, then pieces, then phrases, whose words must be kept too."""
    first_piece, first_phrase = terms.bounds
    words, pieces, phrases = np.split(
        kept, [np.count_nonzero(kept < bound) for bound in (first_piece, first_phrase)]
    )
    return terms._replace(
        words=spell(split_lists([terms.words]), words).tobytes(),
        pieces=spell(split_lists([terms.pieces]), pieces - np.uint32(first_piece)).tobytes(),
        phrases=renumbered(terms.phrases[phrases - first_phrase], new_ids_for(words, first_piece)),
    )
