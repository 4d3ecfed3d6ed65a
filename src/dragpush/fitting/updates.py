"""Learning from new documents without the old ones.

Plain further steps would wreck a model. Here a term moves less the more the old documents used it,
and each bias is shifted so that the mean old document keeps its scores.
"""

from typing import NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, decide
from dragpush.decision.scoring import score
from dragpush.learners.exact import Ascent, Rule
from dragpush.learners.learner import Block, Task
from dragpush.runtime.arrays import Floats
from dragpush.runtime.entries import dense_table, entries_of, with_rows
from dragpush.runtime.rounding import grid_for, round_weights
from dragpush.runtime.rows import Rows
from dragpush.runtime.table import Linear

_STIFFNESS = 2.0  # ρ
_DOCUMENTS_PER_STIFFNESS = 20  # that bring new labels
_PASSES, _SWEEPS = 3, 10
_COST, _INSISTENT_COST = 0.35, 1e6
_NEW_LABEL_PULL = 70  # the cost times the documents that bring new labels
_NEW_LABEL_COSTS = 0.15, 0.7
_NEW_LABEL_WEIGHT = 3.0  # against the rest, where it has far to rise and no rival to push
_LEAST_MARGIN = 0.1
_MOST_CORRECTIONS = 500  # more errors than this are the noise of a large batch


class Past(NamedTuple):
    """What the model has learned from so far."""

    moments: Floats
    documents: int
    labels: int  # those from here on are new
    margin: float  # the method's usual one
    tolerance: float  # for rounding


def adjust(linear: Linear, block: Block, past: Past, policy: Policy, seed: int) -> Linear:
    """It may overwrite the weights."""
    used, terms = np.unique(block.rows.terms, return_inverse=True)
    touched, bias, margin = used.astype(np.int64), linear.bias, past.margin
    grid = grid_for(past.moments, past.documents, past.tolerance).take(used)
    table = dense_table(entries_of(linear.table, touched), len(bias))
    plain = Rows(block.rows.offsets, terms.astype(np.uint32), block.rows.values)

    # Many documents of a new label, with none of the old ones to push back, would overshoot.
    newcomers = int(np.count_nonzero(block.labels.filtered(block.labels.ids >= past.labels).sizes))
    cost = float(np.clip(_NEW_LABEL_PULL / newcomers, *_NEW_LABEL_COSTS)) if newcomers else _COST
    stiffness = max(_STIFFNESS, newcomers / _DOCUMENTS_PER_STIFFNESS)
    emphasis = np.where(np.arange(len(bias)) < past.labels, 1, _NEW_LABEL_WEIGHT)
    task = Task(len(touched), len(bias), policy.multilabel, emphasis.astype(np.float32))

    # Dividing a term's weights by √r and multiplying its values by √r leaves every score as it is,
    # and makes an ordinary step on them a step scaled by r.
    roots = (1 / np.sqrt(1 + stiffness * past.moments[touched, 1])).astype(np.float32)
    block = block._replace(rows=plain._replace(values=plain.values * roots[terms]))
    random, visits = np.random.default_rng(seed), np.flatnonzero(np.diff(plain.offsets))
    table.matrix[:] /= roots[:, None]
    mean = grid.means * roots
    level = np.einsum("t,tk->k", mean, table.matrix) + bias
    ascent = Ascent(task, Rule(cost, 0.01 * margin, margin, bias_feature=0.0), _PASSES)
    for _ in range(_PASSES):
        # The margins were learned around the scores from before the threshold.
        unshifted = Linear(table, bias + np.float32(policy.threshold))
        ascent.step(unshifted, block, random.permutation(visits))
        bias[:] = level - np.einsum("t,tk->k", mean, table.matrix)

    # Whatever is still wrong gets the smallest step that puts it right.
    insistent = Ascent(task, Rule(_INSISTENT_COST, 0.0, _LEAST_MARGIN * margin, 0.0), _SWEEPS)
    for sweep in range(_SWEEPS + 1):
        table.matrix[:] *= roots[:, None]
        bias += round_weights(table, grid)
        given = decide(score(plain, Linear(table, bias), np.ones(len(touched), bool)), policy)
        wrong = np.intersect1d(visits, np.flatnonzero(~given.same_as(block.labels)))
        if not 0 < len(wrong) <= _MOST_CORRECTIONS or sweep == _SWEEPS:
            break
        table.matrix[:] /= roots[:, None]
        insistent.step(Linear(table, bias), block, random.permutation(wrong))
    return Linear(with_rows(linear.table, touched, table), bias)
