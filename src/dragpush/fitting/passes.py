"""The loop over passes and blocks, the same for every method."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dragpush.decision.scoring import score_chosen
from dragpush.learners import LEARNERS
from dragpush.learners.learner import Block, Learner, Task
from dragpush.options import Options
from dragpush.runtime.arrays import Flags, Floats
from dragpush.runtime.progress import listening, report, tracked
from dragpush.runtime.table import Linear, place_columns, zero_table
from dragpush.runtime.threads import map_in_order, stop_if_cancelled, usable_cores

# Non-zeros × labels in one kernel call. Between calls, Ctrl-C and progress bars get their turn.
_WORK_PER_STEP = 2**28
_COLUMNS_PER_GROUP = 32  # as many as scoring holds in registers


class Fitted(NamedTuple):
    linear: Linear
    held_out_scores: Floats  # documents × labels, from before the learner saw them


def fit(
    blocks: Sequence[Block],
    task: Task,
    options: Options,
    held_out: Sequence[Flags] = (),
    resume: bool = False,
) -> Fitted:
    """Documents are shuffled only within a block, so each block should be a fair sample.

    `held_out` marks, in each block, documents to leave out and score. With `resume`, the learner
    then learns from them too.
    """
    recipe = LEARNERS[options.method]
    if not (task.against_rest or recipe.binary):
        return _fit_together(blocks, task, options, held_out, resume)

    # Labels learned against the rest do not affect each other, so any grouping gives one result.
    threads = min(options.threads or usable_cores(), task.labels)
    per_round = threads * _COLUMNS_PER_GROUP // recipe.columns_per_label
    count = min(threads * -(-task.labels // per_round), task.labels)
    # Commonest first: groups of rare labels need little work, and fill the threads' last gaps.
    support = sum(np.bincount(block.labels.ids, minlength=task.labels) for block in blocks)
    order = np.argsort(-np.asarray(support), kind="stable")
    rank = np.argsort(order).astype(np.uint32)
    ranked = [b._replace(labels=b.labels._replace(ids=rank[b.labels.ids])) for b in blocks]
    groups = [slice(*pair) for pair in pairwise(task.labels * n // count for n in range(count + 1))]

    def learn(group: slice) -> Fitted:
        weights = task.label_weights[order[group]]
        part = Task(task.terms, len(weights), True, weights, group.start)
        with listening(None):
            return _fit_together(ranked, part, options, held_out, resume)

    table, bias = zero_table(task.terms, task.labels), np.empty(task.labels, np.float32)
    scores = np.empty((sum(int(marks.sum()) for marks in held_out), task.labels), np.float32)
    learned = tracked("Learning", map_in_order(learn, groups, threads), count)
    for group, (linear, group_scores) in zip(groups, learned, strict=True):
        place_columns(linear.table, order[group], table)
        bias[order[group]], scores[:, order[group]] = linear.bias, group_scores
    return Fitted(Linear(table, bias), scores)


def _fit_together(
    blocks: Sequence[Block], task: Task, options: Options, held_out: Sequence[Flags], resume: bool
) -> Fitted:
    learner = LEARNERS[options.method].learner(task, options)
    blocks = [block._replace(number=number) for number, block in enumerate(blocks)]
    pairs = list(zip(blocks, held_out, strict=False))
    first = [block._replace(weights=block.weights * ~marks) for block, marks in pairs] or blocks
    for block in first:
        learner.start(block)
    random, done, passes = np.random.default_rng(options.seed), 0, learner.most_passes + resume
    while learner.next_pass():
        _run_pass(learner, first, task, random, done, passes)
        done += 1
    linear = learner.finish()
    scores = [score_chosen(block.rows, np.flatnonzero(marks), linear) for block, marks in pairs]
    if resume:
        late = [block._replace(weights=block.weights * marks) for block, marks in pairs]
        for each in (late, blocks):
            _run_pass(learner, each, task, random, done, passes)
    return Fitted(linear, np.concatenate([np.zeros((0, task.labels), np.float32), *scores]))


def _run_pass(
    learner: Learner,
    blocks: Sequence[Block],
    task: Task,
    random: np.random.Generator,
    done: int,
    passes: int,
) -> None:
    for place, block in enumerate(blocks):
        order = np.flatnonzero(block.weights)
        if learner.shuffles:
            random.shuffle(order)
        steps = 1 + len(block.rows.terms) * task.labels // _WORK_PER_STEP
        for step, visits in enumerate(np.array_split(order, steps), 1):
            stop_if_cancelled()
            learner.step(block, visits)
            report("Learning", (done + (place + step / steps) / len(blocks)) / passes)
