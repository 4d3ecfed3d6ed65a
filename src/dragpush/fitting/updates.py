"""Learning from new documents without the old ones.

Plain further steps would wreck a model. Here a term moves less the more the old documents used it,
and each bias is shifted so that the mean old document keeps its scores.
"""

import numpy as np

from dragpush.decision.answers import Policy, decide
from dragpush.decision.scoring import score
from dragpush.learners.exact import Ascent, Rule
from dragpush.learners.learner import Block, Task
from dragpush.runtime.arrays import Floats
from dragpush.runtime.entries import dense_table, entries_of, with_rows
from dragpush.runtime.rows import Rows
from dragpush.runtime.table import Linear

_STIFFNESS = 2.0  # ρ
_DOCUMENTS_PER_STIFFNESS = 20  # that bring new labels
_PASSES, _SWEEPS = 3, 10
_COST, _INSISTENT_COST = 0.35, 1e6
_NEW_LABEL_PULL, _NEW_LABEL_COSTS = 70, (0.15, 0.7)  # the cost times the documents, and its bounds
_NEW_LABEL_WEIGHT = 3.0  # against the rest, where it has far to rise and no rival to push
_LEAST_MARGIN = 0.1


def adjust(
    linear: Linear,
    block: Block,
    mass: Floats,
    mean: Floats,
    policy: Policy,
    margin: float,
    first_new_label: int,
    seed: int,
) -> Linear:
    """It may overwrite the weights. `margin` is the method's usual one."""
    # Dividing a term's weights by √r and multiplying its values by √r leaves every score as it is,
    # and makes an ordinary step on them a step scaled by r.
    touched, terms = np.unique(block.rows.terms, return_inverse=True)
    with_new_labels = int(
        np.count_nonzero(block.labels.filtered(block.labels.ids >= first_new_label).sizes)
    )
    stiffness = max(_STIFFNESS, with_new_labels / _DOCUMENTS_PER_STIFFNESS)
    roots = (1 / np.sqrt(1 + stiffness * mass[touched])).astype(np.float32)
    rows = Rows(block.rows.offsets, terms.astype(np.uint32), block.rows.values * roots[terms])
    block = block._replace(rows=rows)
    labels = len(linear.bias)
    table = dense_table(entries_of(linear.table, touched.astype(np.int64)), labels)
    table.matrix[:] /= roots[:, None]
    scaled = Linear(table, linear.bias)
    emphasis = np.where(np.arange(labels) < first_new_label, 1, _NEW_LABEL_WEIGHT).astype(
        np.float32
    )
    task = Task(len(touched), labels, policy.multilabel, emphasis)

    # Many documents of a new label, with none of the old ones to push back, would overshoot.
    cost = (
        np.clip(_NEW_LABEL_PULL / with_new_labels, *_NEW_LABEL_COSTS) if with_new_labels else _COST
    )
    random, visits = np.random.default_rng(seed), np.flatnonzero(np.diff(rows.offsets))
    ascent = Ascent(task, Rule(float(cost), 0.01 * margin, margin, bias_feature=0.0), _PASSES)
    level = np.einsum("t,tk->k", mean[touched] * roots, table.matrix) + linear.bias
    for _ in range(_PASSES):
        ascent.step(scaled, block, random.permutation(visits))
        linear.bias[:] = level - np.einsum("t,tk->k", mean[touched] * roots, table.matrix)

    # Whatever is still wrong gets the smallest step that puts it right.
    insistent = Ascent(task, Rule(_INSISTENT_COST, 0.0, _LEAST_MARGIN * margin, 0.0), _SWEEPS)
    for _ in range(_SWEEPS):
        given = decide(score(rows, scaled, np.ones(len(touched), bool)), policy)
        wrong = np.intersect1d(visits, np.flatnonzero(~given.same_as(block.labels)))
        if not len(wrong):
            break
        insistent.step(scaled, block, random.permutation(wrong))
    table.matrix[:] *= roots[:, None]
    return Linear(with_rows(linear.table, touched.astype(np.int64), table), linear.bias)
