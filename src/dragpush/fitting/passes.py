"""The loop over passes and blocks, the same for every method."""

from collections.abc import Sequence

import numpy as np

from dragpush.learners import LEARNERS
from dragpush.learners.learner import Block, Shape
from dragpush.options import Options
from dragpush.runtime.progress import report
from dragpush.runtime.table import Linear

# Non-zeros × labels in one kernel call. Between calls, Ctrl-C and progress bars get their turn.
_WORK_PER_STEP = 2**28


def fit(blocks: Sequence[Block], shape: Shape, options: Options) -> Linear:
    """Documents are shuffled only within a block, so each block should be a fair sample."""
    learner = LEARNERS[options.method](shape, options)
    for block in blocks:
        learner.start(block)
    random = np.random.default_rng(options.seed)
    visited, most_visits = 0, options.passes * sum(len(block.weights) for block in blocks)
    for _ in range(options.passes):
        if not learner.next_pass():
            break
        for block in blocks:
            order = random.permutation(len(block.weights))
            steps = 1 + len(block.rows.terms) * shape.labels // _WORK_PER_STEP
            for visits in np.array_split(order, steps):
                learner.step(block, visits)
                visited += len(visits)
                report("Learning", visited / most_visits)
    return learner.finish()
