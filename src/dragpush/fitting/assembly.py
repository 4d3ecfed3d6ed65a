"""Puts a model together: it learns, calibrates, rounds, and keeps within a size."""

import unicodedata
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import cast

import numpy as np

from dragpush.decision.answers import choose
from dragpush.decision.cascade import Joint
from dragpush.decision.drift import Baseline, baseline_of
from dragpush.decision.thresholds import Precisions
from dragpush.errors import counted, notices
from dragpush.execution.partitions import Partitions
from dragpush.execution.threads import both
from dragpush.features.corpus import Corpus
from dragpush.features.featurizer import Featurizer
from dragpush.features.usage import SUPPORT
from dragpush.fitting.calibration import Calibrated, calibrate, estimate_of
from dragpush.fitting.compaction import compact, compact_featurizer, largest_that_fits
from dragpush.fitting.gating import choose_gate
from dragpush.fitting.joint import Vectors, fit_joint
from dragpush.fitting.splits import Splitter
from dragpush.fitting.trainer import Learned, Trainer
from dragpush.inputs.examples import Examples
from dragpush.jit.arrays import Flags, Floats
from dragpush.metrics import Estimate
from dragpush.options import Options
from dragpush.sparse.rows import Rows
from dragpush.storage.contents import Columns, Contents, EncoderUse, Origin
from dragpush.storage.model_file import model_bytes
from dragpush.version import VERSION


def assemble(
    corpus: Corpus,
    examples: Examples,
    vectors: Vectors | None,
    splitter: Splitter,
    hidden: Flags,
    columns: Columns,
    guessed: int,
    options: Options,
) -> Contents:
    """Learn a model's contents, without the `hidden` terms. Of the documents, `guessed` are names
    or have a guessed label."""
    splits = splitter.for_training(options.holdout, thorough=vectors is not None)
    trainer, documents = Trainer(corpus, examples, options, splits, hidden), len(corpus.keys)
    learned = trainer.learn()
    empty = learned.weighed.partitioned.merged(_empty_rows, np.add.reduce)
    if empty and not options.max_size:
        notices.warning("Found no term to learn from in %s.", counted(empty, "document"))
    measure = partial(
        estimate_of, examples=examples, held_out=learned.held_out, units=splitter.units
    )

    def judge() -> tuple[Calibrated, tuple[Estimate | None, Precisions]]:
        calibrated = calibrate(learned, examples)
        return calibrated, measure(calibrated)

    def shrink() -> tuple[Floats, Featurizer]:
        losses = compact(learned.weighed, learned.linear.table, documents, learned.options)
        return losses, compact_featurizer(learned.weighed, options)

    (words, (estimate, precisions)), (losses, featurizer) = both(judge, shrink, options.threads)
    learned.linear.bias[:] += losses

    joint, use, final = None, None, words
    if vectors and (fitted := fit_joint(trainer, learned, words, vectors)):
        embedding, (weighed, linear, *_), calibrated, enough_support = fitted
        linear.bias[:] += compact(weighed, linear.table, documents, learned.options)
        gate, final, share = choose_gate(words, calibrated, examples, learned.held_out)
        joint = Joint(embedding, linear, calibrated.policy, gate, enough_support)
        use = EncoderUse(estimate, share) if estimate else None
        estimate, precisions = measure(final)

    recorded = {name: value for name, value in asdict(learned.options).items() if name != "threads"}
    recorded["encoder"] = joint and joint.embedding.encoder.settings.name
    support = np.bincount(examples.labels.ids).tolist()
    measured = examples.context.measured
    origin = Origin(
        VERSION,
        unicodedata.unidata_version,
        recorded,
        documents,
        support,
        estimate,
        columns=columns,
        precisions=precisions,
        encoder=use,
        guessed=guessed,
        chosen=0 if measured is None else max(int((~measured).sum()) - guessed, 0),
        baseline=_baseline(learned, final, examples, splitter) if len(learned.held_out) else None,
    )
    return Contents(examples.names, featurizer, learned.linear, words.policy, origin, joint)


def _baseline(
    learned: Learned, final: Calibrated, examples: Examples, splitter: Splitter
) -> Baseline:
    """The hold-out scores a much-copied text once at most, but new traffic has every copy."""
    count, given = len(examples.names), choose(final.held_out, final.policy, 0)[1]
    copies, weight = splitter.spared_copies(learned.held_out)
    labels = np.bincount(given, minlength=count).astype(np.float64)
    labels += weight * np.bincount(examples.labels.take(copies).ids, minlength=count)
    sees_unknown = learned.weighed.featurizer().weighting.unknown > 0
    return baseline_of(labels, learned.evidence[:, SUPPORT], sees_unknown)


def within_size(
    learn_with: Callable[[Options], Contents], corpus: Corpus, options: Options
) -> Contents:
    """The model with the most terms whose file fits in `max_size`."""
    terms = min(options.max_features or len(corpus.frequencies), len(corpus.frequencies))

    def build(count: int) -> tuple[Contents, int]:
        limit = count if count < terms else options.max_features
        contents = learn_with(replace(options, max_features=limit))
        return contents, len(model_bytes(contents))

    return largest_that_fits(build, terms, cast(int, options.max_size))


def _empty_rows(partitions: Partitions[Rows]) -> int:
    return sum(int((np.diff(rows.offsets) == 0).sum()) for rows in partitions)
