"""Learns the weights, and scores documents that were held out of the learning."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dragpush.decision.calibration import share_of_wrong_labels
from dragpush.features.corpus import Corpus
from dragpush.features.fitting import Weighed, uses_labels, weigh_corpus
from dragpush.features.style import SHORT
from dragpush.fitting.folds import assign_folds, distinct_texts, hold_out
from dragpush.fitting.passes import Fitted, fit
from dragpush.inputs.examples import Examples
from dragpush.learners import LEARNERS
from dragpush.learners.exact import DEFAULT_COST
from dragpush.learners.learner import Block, Task
from dragpush.options import Options
from dragpush.runtime.arrays import Flags, Floats, Integers
from dragpush.runtime.progress import listening, tracked
from dragpush.runtime.table import Linear
from dragpush.runtime.threads import map_in_order, usable_cores

_FOLDS = 5
_FOLDS_BELOW = 2000  # documents; a tenth of fewer is too small a sample
_MOST_HELD_OUT = 10_000  # which already gives an estimate within a point
_LEAST_PER_LABEL = 5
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
    """It may overwrite the corpus's counts. `every_document` holds each one out in its turn."""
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
    held = hold_out(keys, labels, min(options.holdout, _MOST_HELD_OUT / texts), options.seed)
    return [held] if held.any() else []


class _Trainer:
    def __init__(
        self, corpus: Corpus, examples: Examples, options: Options, splits: list[Flags]
    ) -> None:
        self.corpus, self.examples, self.splits = corpus, examples, splits
        self.resumes = len(self.splits) == 1 and LEARNERS[options.method].resumes
        self.shared = None
        if self.resumes or not (self.splits and uses_labels(corpus, options)):
            included = np.flatnonzero(~self.splits[0]) if self.resumes else None
            self.shared = weigh_corpus(
                corpus, examples.labels, options, included, consume=True, thin=True
            )

    def run(self, options: Options) -> Learned:
        rows = np.concatenate([np.zeros(0, np.int64), *map(np.flatnonzero, self.splits)])
        if self.resumes or not self.splits:
            weighed, fitted = self._fit(options, self.splits)
            return Learned(weighed, fitted.linear, options, rows, fitted.held_out_scores)

        # The validations and the final fit are independent, so they share the cores.
        jobs = [*([split] for split in self.splits), []]
        inner = replace(options, threads=max((options.threads or usable_cores()) // len(jobs), 1))

        def job(held_out: list[Flags]) -> tuple[Floats, tuple[Weighed, Linear] | None]:
            with listening(None):
                weighed, (linear, scores) = self._fit(inner, held_out)
            return scores, None if held_out else (weighed, linear)

        done = tracked("Learning", map_in_order(job, jobs, options.threads), len(jobs))
        scores, models = zip(*done, strict=True)
        weighed, linear = models[-1]
        return Learned(weighed, linear, options, rows, np.concatenate(scores))

    def _fit(self, options: Options, held_out: list[Flags]) -> tuple[Weighed, Fitted]:
        examples, included = self.examples, np.flatnonzero(~held_out[0]) if held_out else None
        weighed = self.shared or weigh_corpus(
            self.corpus, examples.labels, options, included, thin=True
        )
        task = Task(weighed.terms, len(examples.names), examples.multilabel, examples.label_weights)
        # In memory, one block: only then is the shuffle fair to input that is sorted by label.
        block = Block(weighed.rows, examples.labels, examples.weights)
        return weighed, fit([block], task, options, held_out, self.resumes)
