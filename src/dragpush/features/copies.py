"""Finding the documents that are copies or near-copies of each other, by MinHash.

Near-copies share most of their words, by weight. Words that many documents have, such as those of
a footer, weigh little, and so do numbers, such as references. It takes linear time.
"""

from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dragpush.execution.partitions import Partitions
from dragpush.execution.threads import map_in_order
from dragpush.features.corpus import Corpus, TermCounts
from dragpush.jit.arrays import Flags, Floats, Ids, Integers, single, unsigned
from dragpush.jit.kernel import kernel
from dragpush.sparse.key_index import first_equal
from dragpush.sparse.rows import Rows, in_parts, row_at

Signatures = NDArray[np.uint16]  # documents × hashes

_HASHES, _AGREEING = 32, 24  # a Jaccard similarity of about 0.75
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | 1
_FULL_WEIGHT_IDF = 4.0
_UNSEEN_DOCUMENTS = 20  # so that among a handful, a word that all have still counts
_NUMBER_WEIGHT = 0.1


class Copies(NamedTuple):
    """For each document, the row of the first one like it."""

    exact: Integers  # with the same words
    near: Integers

    @property
    def repeats(self) -> Flags:
        """The documents that are not the first of their kind."""
        return np.asarray(self.near != np.arange(len(self.near)))


class _Words(NamedTuple):
    seeds: Ids
    scales: Floats  # one over the weight


def find_copies(corpus: Corpus, threads: int | None) -> Copies:
    """Match each document of a corpus to its first exact copy and its first near-copy."""
    sign = partial(_signatures_on, _weighted_words(corpus), threads)
    exact = first_equal(corpus.keys)
    return Copies(exact, _first_similar(corpus.counts.merged(sign, np.concatenate))[exact])


def _weighted_words(corpus: Corpus) -> _Words:
    keys = corpus.lexicon.words.keys
    frequencies = corpus.frequencies[: len(keys)].astype(np.float32)
    weights = np.minimum(
        np.log((len(corpus.keys) + _UNSEEN_DOCUMENTS) / frequencies), _FULL_WEIGHT_IDF
    )
    weights[corpus.digits[:, 0] > 0] *= _NUMBER_WEIGHT
    weights *= corpus.lexicon.is_word[: len(keys)]
    return _Words(keys.astype(np.uint32), np.reciprocal(weights + np.float32(1e-9)))


def _first_similar(signatures: Signatures) -> Integers:
    """Each document joins the closest earlier one that shares a band of four hashes with it.
    It joins only one, so a document that resembles two groups does not chain them together."""
    documents = np.arange(len(signatures))
    parents, best = documents.copy(), np.full(len(documents), _AGREEING - 1)
    for band in signatures.view(np.uint64).T:
        earliest = first_equal(np.ascontiguousarray(band))
        later = np.flatnonzero((earliest != parents) & (earliest != documents))
        same = signatures.take(later, axis=0) == signatures.take(earliest[later], axis=0)
        agreeing = np.einsum("ij->i", same.view(np.uint8))
        closer = agreeing > best[later]
        parents[later[closer]], best[later[closer]] = earliest[later[closer]], agreeing[closer]
    while (parents != (grandparents := parents[parents])).any():
        parents = grandparents
    return parents


def _signatures_on(
    words: _Words, threads: int | None, partitions: Partitions[TermCounts]
) -> Signatures:
    def sign(rows: Rows) -> Signatures:
        out = np.empty((len(rows.offsets) - 1, _HASHES), np.uint16)
        found = np.empty(np.diff(rows.offsets).max(initial=0) + 1, np.uint32)
        _sign(rows, words, found, np.empty(_HASHES, np.float32), out)
        return out

    parts = (map_in_order(sign, in_parts(counts.rows), threads) for counts in partitions)
    return np.concatenate(list(chain.from_iterable(parts)))


@kernel
def _sign(rows: Rows, words: _Words, found: Ids, least: Floats, out: Signatures) -> None:
    """For each hash, the low bits of its least value over a row's words. The values are divided
    by the words' weights, so a heavy word is the likelier to have it."""
    for index in range(len(out)):
        count = 0
        for term in row_at(rows, index).terms:
            found[unsigned(count)] = term
            count += term < len(words.seeds)
        for lane in range(len(least)):
            least[lane] = np.inf
        for word in found[:count]:
            seed, scale = words.seeds[word], words.scales[word]
            for lane in range(len(least)):
                hashed = np.uint32(seed * _MULTIPLIERS[lane]) >> np.uint32(1)
                value = single(np.int32(hashed)) * scale
                least[lane] = value if value < least[lane] else least[lane]
        for lane in range(len(least)):
            out[index, lane] = np.float32(least[lane]).view(np.int32)
