"""The words and phrases that did most for each label over the training documents."""

from itertools import pairwise

import numpy as np

from dragpush.features.featurizer import Featurizer
from dragpush.jit.arrays import Floats, Integers
from dragpush.sparse.entries import entries_of
from dragpush.sparse.operations import transposed
from dragpush.sparse.ranking import largest_in_each
from dragpush.sparse.rows import owners_of
from dragpush.sparse.table import Table
from dragpush.text.phrases import EDGE, words_of

_COMMON_TERMS = 20_000  # among which the strongest are sought


def strongest_terms(
    featurizer: Featurizer, table: Table, mass: Floats, count: int
) -> list[list[str]]:
    common = _common_terms(featurizer, mass, _COMMON_TERMS + 50 * table.labels)
    entries = entries_of(table, common)
    strengths = entries._replace(values=entries.values * np.sqrt(mass[common])[owners_of(entries)])
    best = largest_in_each(transposed([strengths], table.labels), min(count, len(common) + 1))
    names = featurizer.spellings(common[best.terms])
    return [names[start:stop] for start, stop in pairwise(best.offsets.tolist())]


def _common_terms(featurizer: Featurizer, mass: Floats, most: int) -> Integers:
    """Words and phrases of them: no pieces, punctuation or ends of a text."""
    is_word, (first_piece, first_phrase) = featurizer.lexicon.is_word, featurizer.lexicon.bounds
    terms = np.append(is_word[:first_piece].nonzero()[0], np.arange(first_phrase, len(mass)))
    if len(terms) > most:
        terms = terms[mass[terms] >= np.partition(mass[terms], -most)[-most]]
    words, phrases = terms[terms < first_phrase], terms[terms >= first_phrase]
    members = words_of(featurizer.terms.phrases[phrases - first_phrase])[:, 1:]
    plain = (members != EDGE) & is_word.take(members, mode="clip")
    return np.append(words, phrases[plain[:, 0] & plain[:, 1]])
