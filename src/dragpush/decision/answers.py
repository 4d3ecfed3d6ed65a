"""From scores to each document's labels, and how sure the model is of them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.probabilities import Calibration, calibrated
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.jit.arrays import Doubles, Flags, Integers
from dragpush.sparse.id_lists import IdLists, join_lists, lists_of_sizes, one_each


class Policy(NamedTuple):
    """How a model's scores become answers."""

    multilabel: bool
    at_least_one: bool  # with several labels, give the best even if it scores below zero
    calibration: Calibration
    priors: Doubles  # each label's share of the training documents
    threshold: float = 0.0  # that was taken off every bias, so that zero parts yes from no


class Answers(NamedTuple):
    labels: IdLists  # best first
    probabilities: Doubles  # of each of those labels
    confidence: Doubles  # for each document; NaN if it has no known word

    def split(self, thresholds: Doubles | None) -> tuple[IdLists, IdLists]:
        """The labels that reach their thresholds, and the doubtful ones."""
        sure = self.probabilities >= (0 if thresholds is None else thresholds[self.labels.ids])
        return self.labels.filtered(sure), self.labels.filtered(~sure)

    def take(self, rows: Integers) -> "Answers":
        places = self.labels._replace(ids=np.arange(len(self.labels.ids), dtype=np.uint32))
        chosen = places.take(rows).ids
        return Answers(self.labels.take(rows), self.probabilities[chosen], self.confidence[rows])


def join_answers(parts: list[Answers]) -> Answers:
    return Answers(
        join_lists([part.labels for part in parts]),
        np.concatenate([[], *(part.probabilities for part in parts)]),
        np.concatenate([[], *(part.confidence for part in parts)]),
    )


def decide(scored: Scored, policy: Policy) -> IdLists:
    """The best label or, for multi-label data, all that score above zero."""
    scores, best, _ = scored
    if not policy.multilabel:
        return one_each(best)
    labels = len(policy.priors)
    above: Flags = scores > 0
    if policy.at_least_one:
        above[np.arange(len(best)) * labels + np.maximum(best, 0)] = True
    chosen = np.flatnonzero(above)
    owners, ids = np.divmod(chosen, labels)
    order = np.lexsort((-scores[chosen], owners))
    order = order[best[owners[order]] != NO_ANSWER]
    return lists_of_sizes(np.bincount(owners[order], minlength=len(best)), ids[order])


def probabilities_of(scored: Scored, policy: Policy) -> Doubles:
    """Documents × labels. With nothing to go on, the labels' shares in training."""
    return calibrated(scored, policy.calibration, policy.priors).reshape(-1, len(policy.priors))


def answer(scored: Scored, policy: Policy, table: Doubles | None = None) -> Answers:
    """A document's confidence is that of its least sure label or, if it has none, that of none."""
    table = probabilities_of(scored, policy) if table is None else table
    labels, best = decide(scored, policy), scored.best
    probabilities, labelled = table[labels.owners, labels.ids], labels.sizes > 0
    confidence = np.where(best == NO_ANSWER, np.nan, 1 - table[np.arange(len(best)), best])
    confidence[labelled] = probabilities[labels.offsets[1:][labelled] - 1]
    return Answers(labels, probabilities, confidence)


def leading(scored: Scored, k: int) -> Integers:
    """Each document's first k labels: by score, since probabilities can tie where scores do not."""
    if k == 1:
        return scored.best[:, None]
    return np.argsort(-scored.scores.reshape(len(scored.best), -1), kind="stable")[:, :k]


def likeliest(
    scored: Scored, policy: Policy, k: int, names: list[Any]
) -> list[list[tuple[Any, float]]]:
    """For each document, its first k labels with their probabilities."""
    table, order, best = probabilities_of(scored, policy), leading(scored, k), scored.best
    labels, shares = np.array(names, object)[order], np.take_along_axis(table, order, 1)
    places = map(zip, labels.T.tolist(), shares.T.tolist())
    pairs = list(map(list, zip(*places, strict=True)))
    for row in np.flatnonzero(best == NO_ANSWER).tolist():
        pairs[row] = []
    return pairs


def spell_out(lists: IdLists, names: list[Any], multilabel: bool) -> list[Any]:
    """For each document a list of labels, or else one label or None."""
    labels = np.array(names, object)[lists.ids]
    if multilabel:
        flat = labels.tolist()
        return [flat[start:stop] for start, stop in pairwise(lists.offsets.tolist())]
    answers = np.full(lists.documents, None, object)
    answers[lists.sizes > 0] = labels
    return list(answers.tolist())
