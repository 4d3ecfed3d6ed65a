"""Learning with several workers at once, each on its own documents.

Centroids are sums, which merge exactly. Exact DragPushing goes in rounds of CoCoA+ (Ma and others,
"Adding vs. Averaging in Distributed Primal-Dual Optimization", 2015). With P workers, its local
problem is the ordinary one with P times the cost, and adding the workers' updates comes to taking
the mean of their tables. So the learner needs no change.
"""

import math
from collections import deque
from copy import deepcopy
from dataclasses import replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, cast

import numpy as np

from dragpush.execution.partitions import Partitioned
from dragpush.execution.progress import report
from dragpush.fitting.passes import Blocks, Fitted, run_pass
from dragpush.jit.arrays import Flags, Floats
from dragpush.learners import LEARNERS, traits_of
from dragpush.learners.centroid import Centroid
from dragpush.learners.exact import DEFAULT_PASSES, Ascent, Exact
from dragpush.learners.learner import Task
from dragpush.options import Options
from dragpush.sparse.id_lists import IdLists
from dragpush.sparse.rows import Rows
from dragpush.sparse.table import DenseTable, Linear, table_of


def fit_on_workers(
    rows: Partitioned[Rows],
    labels: IdLists,
    weights: Floats,
    task: Task,
    options: Options,
    held_out: Flags | None,
    resume: bool,
) -> Fitted:
    """Learn a dense table from rows that stay on their workers, and score the held-out ones."""
    runner, spans, workers = rows.runner, rows.spans, len(rows.spans)
    held = np.zeros(len(weights), bool) if held_out is None else held_out
    marks = [held[span] for span in spans]
    everything = rows.on_workers(
        Blocks, [labels.part(s) for s in spans], [weights[s] for s in spans]
    )
    first = runner.on_each(Blocks.only, everything, [~own for own in marks])
    # A term that one worker has alone moves P times less in a round.
    slowdown = math.ceil(math.sqrt(workers))
    rounds = (
        options.passes_or(DEFAULT_PASSES * slowdown) if traits_of(options.method).ascends else 0
    )
    options = replace(options.with_cost_times(workers), passes=rounds)
    started = runner.merge(runner.on_each(partial(_start, task, options), first), _add_sums)
    linear = runner.submit(0, _initial_weights, started)
    ascents = runner.on_each(_ascent_of, [task] * workers, [options] * workers)
    done, total = 0, rounds + resume * (1 + slowdown)

    def run(blocks: list[Any], count: int) -> None:
        nonlocal ascents, linear, done
        for _ in range(count):
            seeds = [[options.seed, done, worker] for worker in range(workers)]
            results = runner.on_each(_round, blocks, ascents, [linear] * workers, seeds)
            ascents = runner.on_each(itemgetter(0), results)
            summed = runner.merge(runner.on_each(itemgetter(1), results), _add_weights)
            linear = runner.submit(0, _divided, summed, workers)
            # Waiting for the small bias keeps rounds from piling up.
            runner.result(runner.submit(0, attrgetter("bias"), linear))
            done += 1
            report("Learning", done / total)

    run(first, rounds)
    scored = runner.on_each(Blocks.scores, everything, marks, [linear] * workers)
    scores = np.concatenate([runner.result(handle) for handle in scored])
    if resume:
        run(runner.on_each(Blocks.only, everything, marks), 1)
        run(everything, slowdown)
    return Fitted(_copied(runner.result(linear)), scores)


def _start(task: Task, options: Options, blocks: Blocks) -> Exact | Centroid:
    learner = cast(Exact | Centroid, LEARNERS[options.method](task, options))
    for block in blocks:
        learner.start(block)
    return learner


def _add_sums(pair: list[Exact | Centroid]) -> Exact | Centroid:
    total = deepcopy(pair[0])
    total.class_sums.table.cells[:] += pair[1].class_sums.table.cells
    total.class_sums.masses += pair[1].class_sums.masses
    return total


def _initial_weights(started: Exact | Centroid) -> Linear:
    learner = deepcopy(started)
    learner.next_pass()
    return learner.finish()


def _ascent_of(task: Task, options: Options) -> Ascent:
    return Exact(task._replace(terms=0), options).ascent


def _round(
    blocks: Blocks, ascent: Ascent, linear: Linear, seed: list[int]
) -> tuple[Ascent, Linear]:
    ascent, linear, random = deepcopy(ascent), _copied(linear), np.random.default_rng(seed)
    deque(run_pass(partial(ascent.step, linear), blocks, len(linear.bias), random), maxlen=0)
    return ascent, linear


def _add_weights(pair: list[Linear]) -> Linear:
    left, right = (cast(DenseTable, linear.table) for linear in pair)
    return Linear(left._replace(cells=left.cells + right.cells), pair[0].bias + pair[1].bias)


def _divided(linear: Linear, count: int) -> Linear:
    table, share = cast(DenseTable, linear.table), np.float32(1 / count)
    return Linear(table._replace(cells=table.cells * share), linear.bias * share)


def _copied(linear: Linear) -> Linear:
    return Linear(table_of(cast(DenseTable, linear.table).matrix), linear.bias.copy())
