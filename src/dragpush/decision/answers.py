"""From scores to each document's labels."""

from itertools import pairwise
from typing import Any

import numpy as np

from dragpush.decision.scoring import NO_ANSWER
from dragpush.runtime.arrays import Floats, Integers
from dragpush.runtime.label_sets import LabelSets, one_each, sets_of_sizes


def decide(scores: Floats, best: Integers, multilabel: bool) -> LabelSets:
    """The best label or, for multi-label data, all that score above zero, best first."""
    if not multilabel:
        return one_each(best)
    chosen = np.flatnonzero(scores > 0)
    owners, ids = np.divmod(chosen, len(scores) // len(best))
    order = np.lexsort((-scores[chosen], owners))
    order = order[best[owners[order]] != NO_ANSWER]
    return sets_of_sizes(np.bincount(owners[order], minlength=len(best)), ids[order])


def spell_out(sets: LabelSets, names: list[Any], multilabel: bool) -> list[Any]:
    """For each document a list of labels, or else one label or None."""
    labels = np.array(names, object)[sets.ids]
    if multilabel:
        flat = labels.tolist()
        return [flat[start:stop] for start, stop in pairwise(sets.offsets.tolist())]
    answers = np.full(sets.documents, None, object)
    answers[sets.sizes > 0] = labels
    return list(answers.tolist())
