"""From scores to each document's labels, and how sure the model is of them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.probabilities import Calibration, Usual, calibrated
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.features.usage import SUPPORT
from dragpush.jit.arrays import Doubles, Flags, Floats, Ids, Integers, single, unsigned
from dragpush.jit.kernel import allocating_kernel, loop
from dragpush.sparse.id_lists import IdLists, join_lists
from dragpush.sparse.ranking import positions_of_largest


class Policy(NamedTuple):
    """How a model's scores become answers."""

    multilabel: bool
    at_least_one: bool  # with several labels, give the best even if it scores below zero
    calibration: Calibration
    priors: Doubles  # each label's share of the training documents
    threshold: float = 0.0  # that was taken off every bias, so that zero parts yes from no

    def without_doubt(self) -> "Policy":
        """The policy that takes no label for noise, and no text for odd."""
        return self._replace(calibration=self.calibration._replace(trust=1.0, usual=Usual()))


class Answers(NamedTuple):
    """Each document's labels. Its confidence is that of its least sure label or, if it has none,
    that of having none."""

    labels: IdLists  # best first
    probabilities: Doubles  # of each of those labels
    confidence: Doubles  # for each document; NaN if it has no known word
    support: Floats  # for each document, the share of it that training vouches for

    def reach(self, thresholds: Doubles | None) -> Flags:
        """For each label given, whether its probability reaches its threshold."""
        return self.probabilities >= (0 if thresholds is None else thresholds.take(self.labels.ids))

    def split(self, thresholds: Doubles | None) -> tuple[IdLists, IdLists]:
        """The labels that reach their thresholds, and the doubtful ones."""
        sure = self.reach(thresholds)
        return self.labels.filtered(sure), self.labels.filtered(~sure)

    def take(self, rows: Integers) -> "Answers":
        """The answers for these documents."""
        places = self.labels._replace(ids=np.arange(len(self.labels.ids), dtype=np.uint32))
        chosen = places.take(rows).ids
        each = self.confidence[rows], self.support[rows]
        return Answers(self.labels.take(rows), self.probabilities[chosen], *each)


def join_answers(parts: list[Answers]) -> Answers:
    """The answers of each part, one part after another."""
    if len(parts) == 1:
        return parts[0]
    return Answers(
        join_lists([part.labels for part in parts]),
        np.concatenate([[], *(part.probabilities for part in parts)]),
        np.concatenate([[], *(part.confidence for part in parts)]),
        np.concatenate([np.zeros(0, np.float32), *(part.support for part in parts)]),
    )


def probabilities_of(scored: Scored, policy: Policy) -> Doubles:
    """Documents × labels. With nothing to go on, the labels' shares in training."""
    return calibrated(scored, policy.calibration, policy.priors).reshape(-1, len(policy.priors))


def answer(scored: Scored, policy: Policy, table: Doubles | None = None, k: int = 0) -> Answers:
    """The labels that `choose` gives, with their probabilities. `table` saves calibrating again."""
    table = probabilities_of(scored, policy) if table is None else table
    arrays = answer_arrays(scored, policy, table.ravel(), k)
    return Answers(IdLists(*arrays[:2]), *arrays[2:])


def spell_out(lists: tuple[Integers, Ids], names: list[Any], multilabel: bool) -> list[Any]:
    """For each document a list of labels, or else one label or None."""
    offsets, ids = lists
    labels = [names[ids.item()]] if len(ids) == 1 else [names[each] for each in ids.tolist()]
    if multilabel:
        return [labels[start:stop] for start, stop in pairwise(offsets.tolist())]
    if len(labels) == len(offsets) - 1:
        return labels
    spelled = np.full(len(offsets) - 1, None)
    spelled[offsets[1:] > offsets[:-1]] = np.array(labels, object)
    return list(spelled.tolist())


# These return plain tuples: Numba takes as long to hand Python a named one as to score a sentence.


@allocating_kernel
def choose(scored: Scored, policy: Policy, k: int) -> tuple[Integers, Ids]:
    """The fields of `IdLists` with each document's k best labels.

    With k = 0 they are the model's answer: the best label or, for multi-label data, all that
    score above zero. The order is by score, since probabilities can tie where scores do not.
    """
    most = k if k else len(policy.priors) if policy.multilabel else 1
    offsets = np.empty(len(scored.best) + 1, np.int64)
    ids = np.empty(len(scored.best) * most, np.uint32)
    _choose_each(scored, policy, k, most, IdLists(offsets, ids))
    return offsets, ids[: offsets[-1]]


@allocating_kernel
def answer_arrays(
    scored: Scored, policy: Policy, table: Doubles, k: int
) -> tuple[Integers, Ids, Doubles, Doubles, Floats]:
    """The arrays of `Answers`, from a flat table of probabilities."""
    offsets, ids = choose(scored, policy, k)
    confidence, support = np.empty(len(scored.best)), np.empty(len(scored.best), np.float32)
    out = Answers(IdLists(offsets, ids), np.empty(len(ids)), confidence, support)
    _look_up_probabilities(scored, table, len(policy.priors), out)
    return offsets, ids, out.probabilities, confidence, support


@loop
def _choose_each(scored: Scored, policy: Policy, k: int, most: int, out: IdLists) -> None:
    labels, floor = len(policy.priors), single(-np.inf if k else 0)
    may_be_none = policy.multilabel and not (k or policy.at_least_one)
    out.offsets[0] = 0
    for index in range(len(scored.best)):
        start, best, count = out.offsets[index], scored.best[index], 0
        scores = scored.scores[unsigned(index * labels) : unsigned((index + 1) * labels)]
        if best != NO_ANSWER and (most > 1 or may_be_none):
            count = positions_of_largest(scores, out.ids[start : start + most], floor)
        if best != NO_ANSWER and not (count or may_be_none):
            out.ids[start], count = best, 1
        out.offsets[index + 1] = start + count


@loop
def _look_up_probabilities(scored: Scored, table: Doubles, labels: int, out: Answers) -> None:
    best = scored.best
    for index in range(len(best)):
        confidence = np.nan if best[index] == NO_ANSWER else 1 - table[index * labels + best[index]]
        for place in range(out.labels.offsets[index], out.labels.offsets[index + 1]):
            confidence = out.probabilities[place] = table[index * labels + out.labels.ids[place]]
        out.confidence[index], out.support[index] = confidence, scored.evidence[index, SUPPORT]
