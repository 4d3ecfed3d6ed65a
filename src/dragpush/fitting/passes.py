"""The loop over passes and blocks, the same for every method."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dragpush.learners import LEARNERS
from dragpush.learners.learner import Block, Task
from dragpush.options import Options
from dragpush.runtime.progress import report, tracked
from dragpush.runtime.table import Linear, zero_table
from dragpush.runtime.threads import map_in_order, stop_if_cancelled, usable_cores

# Non-zeros × labels in one kernel call. Between calls, Ctrl-C and progress bars get their turn.
_WORK_PER_STEP = 2**28
_LABELS_PER_GROUP = 16  # with two columns each, as many as scoring holds in registers


def fit(blocks: Sequence[Block], task: Task, options: Options) -> Linear:
    """Documents are shuffled only within a block, so each block should be a fair sample."""
    if not (task.against_rest or LEARNERS[options.method].binary):
        return _run_passes(blocks, task, options)

    # Labels learned against the rest do not affect each other, so any grouping gives one result.
    threads = min(options.threads or usable_cores(), task.labels)
    count = min(threads * -(-task.labels // (threads * _LABELS_PER_GROUP)), task.labels)
    groups = [slice(*pair) for pair in pairwise(task.labels * n // count for n in range(count + 1))]

    # Commonest first: groups of rare labels need few passes, and fill the threads' last gaps.
    support = sum(np.bincount(block.labels.ids, minlength=task.labels) for block in blocks)
    order = np.argsort(-np.asarray(support), kind="stable")
    rank = np.argsort(order).astype(np.uint32)
    ranked = [b._replace(labels=b.labels._replace(ids=rank[b.labels.ids])) for b in blocks]

    def learn(group: slice) -> Linear:
        part = Task(
            task.terms,
            group.stop - group.start,
            True,
            task.label_weights[order[group]],
            group.start,
        )
        return _run_passes(ranked, part, options, quiet=True)

    linear = Linear(zero_table(task.terms, task.labels), np.empty(task.labels, np.float32))
    learned = tracked("Learning", map_in_order(learn, groups, threads), count)
    for group, (table, bias) in zip(groups, learned, strict=True):
        linear.table.matrix[:, order[group]], linear.bias[order[group]] = table.matrix, bias
    return linear


def _run_passes(
    blocks: Sequence[Block], task: Task, options: Options, quiet: bool = False
) -> Linear:
    learner = LEARNERS[options.method].learner(task, options)
    for block in blocks:
        learner.start(block)
    random = np.random.default_rng(options.seed)
    visited, most_visits = 0, learner.most_passes * sum(len(block.weights) for block in blocks)
    while learner.next_pass():
        for block in blocks:
            order = (random.permutation if learner.shuffles else np.arange)(len(block.weights))
            steps = 1 + len(block.rows.terms) * task.labels // _WORK_PER_STEP
            for visits in np.array_split(order, steps):
                stop_if_cancelled()
                learner.step(block, visits)
                visited += len(visits)
                if not quiet:
                    report("Learning", visited / most_visits)
    return learner.finish()
