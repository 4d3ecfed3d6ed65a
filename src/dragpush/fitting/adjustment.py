"""Learning from new documents without the old ones.

Plain further steps would wreck a model. Here a term moves less the more the old documents used it,
and each bias is shifted so that the mean old document keeps its scores.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, choose
from dragpush.decision.scoring import score_all, scored_from
from dragpush.jit.arrays import Doubles, Floats, Integers
from dragpush.learners.exact import Ascent, AscentRule
from dragpush.learners.learner import Block, Task
from dragpush.sparse.entries import dense_rows, with_rows
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.renumbering import new_ids_for, translated_rows
from dragpush.sparse.rounding import grid_for, round_weights
from dragpush.sparse.rows import terms_in
from dragpush.sparse.table import Linear

# The gentle passes; docs/methods.md, "Updates", has the formulas.
_PASSES, _COST, _STIFFNESS = 3, 0.35, 2.0
_ABSENT = 0.02  # a label with this much of its usual share of a batch, or less
_LOPSIDED_PER_STIFFNESS, _LOPSIDED_TO_HALVE_COST = 20, 50
_NEW_LABEL_WEIGHT = 3.0  # against the rest, where it has far to rise and no rival to push
# The sweeps over whatever is still wrong.
_SWEEPS, _LEVELLED_SWEEPS, _LEAST_MARGIN = 20, 5, 0.1
_INSISTENT_COST, _INSISTENT_STIFFNESS = 1e6, 100.0  # so that rare terms take the correction
_INCONSISTENT, _SHARED_COST = 0.1, 1e5  # if that share stays wrong, the batch shares this cost


class Past(NamedTuple):
    """What the model has learned from so far."""

    moments: Floats
    documents: int
    shares: Doubles  # of those that had each label; any later label is new
    margin: float  # the method's usual one
    tolerance: float  # for rounding


def adjust(linear: Linear, block: Block, past: Past, policy: Policy, seed: int) -> Linear:
    """The weights after learning the block. It may overwrite those that it is given."""
    used = terms_in([block.rows], linear.table.terms)
    touched, bias, margin = used.astype(np.int64), linear.bias, past.margin
    grid = grid_for(past.moments, past.documents, past.tolerance).take(used)
    table = dense_rows(linear.table, touched)
    own = block.rows._replace(terms=block.rows.terms.copy())
    plain = translated_rows(own, new_ids_for(used, linear.table.terms))

    cost, stiffness = _cost_and_stiffness(block.labels, past)
    emphasis = np.where(np.arange(len(bias)) < len(past.shares), 1, _NEW_LABEL_WEIGHT)
    task = Task(len(touched), len(bias), policy.multilabel, emphasis.astype(np.float32))

    random, visits = np.random.default_rng(seed), np.flatnonzero(np.diff(plain.offsets))

    def of_the_mean() -> Floats | float:
        # einsum reads past the end of an empty array, and may find a NaN there.
        return np.einsum("t,tk->k", grid.means, table.matrix) if len(touched) else 0.0

    level = of_the_mean() + bias

    def learner(rule: AscentRule, stiffness: float, shift: float) -> Callable[[Integers], None]:
        # Dividing a term's weights by √r and multiplying its values by √r leaves every score as
        # it is, and makes an ordinary step on them a step scaled by r.
        roots = (1 / np.sqrt(1 + stiffness * past.moments[touched, 1])).astype(np.float32)
        scaled = block._replace(rows=plain._replace(values=roots[plain.terms] * plain.values))
        ascent = Ascent(task, rule, _PASSES + _LEVELLED_SWEEPS)

        def learn(rows: Integers) -> None:
            table.matrix[:] /= roots[:, None]
            ascent.step(Linear(table, bias + np.float32(shift)), scaled, random.permutation(rows))
            table.matrix[:] *= roots[:, None]

        return learn

    def restore_level() -> None:
        bias[:] = level - of_the_mean()

    # The margins were learned around the scores from before the threshold.
    learn = learner(AscentRule(cost, 0.01 * margin, margin, 0.0), stiffness, policy.threshold)
    for _ in range(_PASSES):
        learn(visits)
        restore_level()

    def insist(cost: float) -> int:
        """Whatever is wrong gets the smallest step that puts it right. Returns how many remain."""
        rule = AscentRule(cost, 0.0, _LEAST_MARGIN * margin, 0.0)
        learn = learner(rule, max(stiffness, _INSISTENT_STIFFNESS), 0.0)
        for sweep in range(_SWEEPS + 1):
            bias[:] += round_weights(table, grid)
            given = IdLists(*choose(scored_from(score_all(plain, Linear(table, bias))), policy, 0))
            wrong = np.intersect1d(visits, np.flatnonzero(~given.same_as(block.labels)))
            if not len(wrong) or sweep == _SWEEPS:
                break
            learn(wrong)
            if sweep < _LEVELLED_SWEEPS and len(bias) == len(past.shares):
                restore_level()  # but the last word is the user's
        return len(wrong)

    gentle = table.cells.copy(), bias.copy()
    if insist(_INSISTENT_COST) > _INCONSISTENT * len(visits):
        # Forcing labels that contradict each other wrecks the model, and still fails.
        table.cells[:], bias[:] = gentle
        insist(_SHARED_COST / len(visits))
    return Linear(with_rows(linear.table, touched, table), bias)


def _cost_and_stiffness(labels: IdLists, past: Past) -> tuple[float, float]:
    """Many documents of a few labels, with none of the others to push back, would overshoot."""
    counts = np.bincount(labels.ids, minlength=len(past.shares))
    shares = np.pad(past.shares, (0, len(counts) - len(past.shares)))
    absent = shares[counts <= _ABSENT * shares * labels.documents].sum() / shares.sum()
    lopsided = labels.documents * absent**2
    # A label that had few documents has nearly as far to go as a new one.
    novelty = (counts / (counts + shares * past.documents + 1)) @ counts / max(counts.sum(), 1)
    cost = _COST * (1 + 4 * novelty**4) / (1 + lopsided / _LOPSIDED_TO_HALVE_COST)
    return float(cost), max(_STIFFNESS, lopsided / _LOPSIDED_PER_STIFFNESS)
