"""Learns the weights, and scores documents that were held out of the learning."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dragpush.decision.calibration import share_of_wrong_labels
from dragpush.features.corpus import Corpus
from dragpush.features.fitting import Weighed, uses_labels, weigh_corpus
from dragpush.features.style import SHORT
from dragpush.fitting.blocks import Blocks
from dragpush.fitting.compaction import tolerance_for
from dragpush.fitting.folds import assign_folds, distinct_texts, hold_out
from dragpush.fitting.passes import Fitted, fit
from dragpush.fitting.shortlists import fit_sparse
from dragpush.fitting.teams import SHARED_METHODS, fit_in_teams
from dragpush.inputs.examples import Examples
from dragpush.learners import LEARNERS
from dragpush.learners.learner import Task
from dragpush.options import DEFAULT_COST, Options
from dragpush.runtime.arrays import Flags, Floats, Integers
from dragpush.runtime.progress import listening, tracked
from dragpush.runtime.rounding import grid_for
from dragpush.runtime.table import Linear
from dragpush.runtime.threads import both, map_in_order, usable_cores

_FOLDS = 5
_FOLDS_BELOW = 2000  # documents; a tenth of fewer is too small a sample
_HELD_OUT = 400, 10_000  # at most, by the number of labels; the latter is good to a point
_MOST_SCORES = 2**23
_LEAST_PER_LABEL = 5
_MOST_KEPT = 2**20  # counts in a corpus whose weighed folds are kept, in case the cost changes
_NOISY_COSTS = {0.15: 0.06, 0.06: 0.125}  # from this share of wrong labels on, this cost is best


class Learned(NamedTuple):
    weighed: Weighed
    linear: Linear
    options: Options  # with the cost that was chosen
    held_out: Integers  # rows; none if there are too few documents
    scores: Floats  # of those rows


def learn(
    corpus: Corpus, examples: Examples, options: Options, every_document: bool = False
) -> Learned:
    """It may overwrite the corpus's counts, unless there is a `max_size` to search for.

    `every_document` holds each one out in its turn.
    """
    choose_cost = options.method == "exact" and options.cost is None
    if choose_cost:
        # Short texts are easily memorised, the more so when each label is learned on its own.
        for_short = 0.25 if examples.multilabel else 0.7
        options = replace(options, cost=for_short if corpus.style is SHORT else DEFAULT_COST)
    trainer = _Trainer(
        corpus, examples, options, _splits(corpus, examples, options, every_document)
    )
    learned = trainer.run(options)
    if choose_cost and len(learned.held_out) and not examples.multilabel:
        truth = examples.labels.ids[learned.held_out]
        noise = share_of_wrong_labels(learned.scores, truth)
        if costs := [cost for share, cost in _NOISY_COSTS.items() if noise >= share]:
            del learned
            return trainer.run(replace(options, cost=min(costs)))
    return learned


def _splits(
    corpus: Corpus, examples: Examples, options: Options, every_document: bool
) -> list[Flags]:
    """The documents that each validation holds out."""
    keys, labels = corpus.keys, examples.labels
    texts = distinct_texts(keys)
    least = _LEAST_PER_LABEL * (2 if every_document else max(len(examples.names), 2))
    if not (options.holdout or every_document) or texts < least:
        return []
    if texts < _FOLDS_BELOW or every_document:
        folds = assign_folds(keys, labels, _FOLDS, options.seed)
        return [folds == fold for fold in range(_FOLDS)]
    most = np.clip(_MOST_SCORES // len(examples.names), *_HELD_OUT)
    held = hold_out(keys, labels, min(options.holdout, most / texts), options.seed)
    return [held] if held.any() else []


class _Trainer:
    def __init__(
        self, corpus: Corpus, examples: Examples, options: Options, splits: list[Flags]
    ) -> None:
        self.corpus, self.examples, self.splits = corpus, examples, splits
        self.resumes = len(self.splits) == 1 and LEARNERS[options.method].resumes
        self.shared, self.kept = None, dict[int, Weighed]()
        if self.resumes or not (self.splits and uses_labels(corpus, options)):
            included = ~self.splits[0] if self.resumes else None
            self.shared = weigh_corpus(
                corpus, examples.labels, options, included, consume=not options.max_size, thin=True
            )

    def run(self, options: Options) -> Learned:
        rows = np.concatenate([np.zeros(0, np.int64), *map(np.flatnonzero, self.splits)])
        if self.resumes or not self.splits:
            weighed, fitted = self._fit(options, 0)
            return Learned(weighed, fitted.linear, options, rows, fitted.held_out_scores)

        # The validations and the final fit are independent, so in memory they share the cores.
        jobs, threads = range(len(self.splits) + 1), options.threads or usable_cores()
        together = threads if self.corpus.counts.is_whole else 1
        inner = replace(options, threads=max(threads // min(len(jobs), together), 1))

        def job(split: int) -> tuple[Floats, tuple[Weighed, Linear] | None]:
            with listening(None):
                weighed, (linear, scores) = self._fit(inner, split)
            return scores, (weighed, linear) if split == jobs[-1] else None

        done = tracked("Learning", map_in_order(job, jobs, together), len(jobs))
        scores, models = zip(*done, strict=True)
        weighed, linear = models[-1]
        return Learned(weighed, linear, options, rows, np.concatenate(scores))

    def _fit(self, options: Options, split: int) -> tuple[Weighed, Fitted]:
        """The split after the last holds nothing out."""
        _, names, labels, multilabel, weights, label_weights = self.examples
        held_out = [*self.splits, None][split]
        if not (weighed := self.shared or self.kept.get(split)):
            included = None if held_out is None else ~held_out
            weighed = weigh_corpus(self.corpus, labels, options, included, thin=True)
            if self.corpus.frequencies.sum() <= _MOST_KEPT:
                self.kept[split] = weighed
        rows, task = weighed.shards, Task(weighed.terms, len(names), multilabel, label_weights)
        job = task, options, held_out, self.resumes
        if options.method == "exact" and options.budget.calls_for_sparse_table(*task[:2]):
            grid = grid_for(weighed.moments(), len(weights), tolerance_for(options, sparse=True))
            return weighed, fit_sparse(Blocks(rows.local(), labels, weights), *job, grid)
        if len(rows.shelves) > 1 and options.method in SHARED_METHODS:
            return weighed, fit_in_teams(rows, labels, weights, *job)
        learning = partial(fit, Blocks(rows.local(), labels, weights), *job)
        if not rows.is_whole or (held_out is not None and not self.resumes):
            return weighed, learning()
        # These are the model's weights, so an idle core may as well sum what it will remember.
        return weighed, both(learning, weighed.moments, options.threads)[0]
