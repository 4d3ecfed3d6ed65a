"""A model's contents, after learning from corrections."""

from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from dragpush.decision.answers import Policy
from dragpush.decision.scoring import mean_scores
from dragpush.errors import DragpushError, counted, notices
from dragpush.execution.partitions import Partitioned
from dragpush.features.extension import extended
from dragpush.features.usage import moments_of
from dragpush.fitting.adjustment import Past, adjust
from dragpush.inputs.examples import check_label_count, rows_with_text
from dragpush.inputs.labels import Encoded, Label, encode_labels, match_labels, usable_rows
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Floats, Integers
from dragpush.learners import traits_of
from dragpush.learners.learner import Block
from dragpush.options import checked_threads
from dragpush.sparse.entries import enlarged
from dragpush.sparse.rounding import shortened
from dragpush.sparse.rows import Rows, take_rows, terms_in
from dragpush.sparse.table import DenseTable, Linear
from dragpush.storage.contents import Contents

_CELLS_PER_BATCH = 2**27
_COARSER = 5  # rounding for a sparse table, which would otherwise fill up


def updated(old: Contents, texts: Texts, labels: Any, threads: int | None) -> Contents:
    """A model's contents after learning from these texts, which may bring new terms and labels."""
    given = encode_labels(labels, len(texts))
    threads = checked_threads(threads)
    multilabel, known = old.policy.multilabel, len(old.labels)
    if not multilabel and (given.sets.sizes > 1).any():
        raise DragpushError("This model gives one label, but some of these documents have several.")
    rows = rows_with_text(usable_rows(given, multilabel), texts.blank())
    texts, given = texts.take(rows), match_labels(given.take(rows).in_use(), old.labels)
    check_label_count(given.names[known:], len(given.sets.ids))
    support = np.bincount(given.sets.ids, minlength=len(given.names))
    _name_new_labels(given, old.labels, support.tolist())

    featurizer, new_ids = extended(old.featurizer, texts, threads)
    weighed, terms = featurizer.transform_all(texts, threads), len(featurizer)
    support[:known] += old.origin.support
    documents = old.origin.documents + len(texts)
    learn = partial(_learned, old, given)

    def renewed(policy: Policy) -> Policy:
        at_least_one = policy.at_least_one and bool(given.sets.sizes.all())
        return policy._replace(priors=support / documents, at_least_one=at_least_one)

    # Both stages learn the corrections, so that they hold whichever one answers.
    if joint := old.joint:
        embedding, policy = joint.embedding, renewed(joint.policy)
        vectors = embedding.encoder.encode(texts, threads)
        moments = np.vstack([featurizer.usage.moments, embedding.moments])
        ids = np.append(new_ids, np.arange(terms, len(moments)))
        linear = learn(
            joint.linear, ids, moments, embedding.beside(terms, weighed, vectors), policy
        )
        embedding = embedding._replace(moments=moments[terms:])
        joint = joint._replace(embedding=embedding, linear=linear, policy=policy)
    policy = renewed(old.policy)
    linear = learn(old.linear, new_ids, featurizer.usage.moments, weighed, policy)

    changes = {"documents": documents, "support": support.tolist(), "estimate": None}
    origin = replace(old.origin, **changes, encoder=None, updates=old.origin.updates + 1)
    return Contents(given.names, featurizer, linear, policy, origin, joint)


def _learned(
    old: Contents,
    given: Encoded,
    before: Linear,
    new_ids: Integers,
    moments: Floats,
    rows: Rows,
    policy: Policy,
) -> Linear:
    """One of the model's tables, with its columns at `new_ids`, after learning the rows. It adds
    those to the `moments`."""
    terms, known, count = len(moments), len(old.labels), len(given.names)
    linear = Linear(enlarged(before.table, new_ids, terms, count), np.resize(before.bias, count))
    seen = max(old.origin.documents, 1)
    if count > known:
        _start_new_labels(linear, known, moments[:, 0] / np.float32(seen), policy.multilabel)
    traits = traits_of(old.origin.options.get("method"))
    tolerance = traits.tolerance * (1 if isinstance(linear.table, DenseTable) else _COARSER)
    for batch in _batches(rows, linear, old.origin.updates):
        own = rows if len(batch) == given.sets.documents else take_rows(rows, batch)
        block = Block(own, given.sets.take(batch), np.ones(len(batch), np.float32))
        past = Past(moments, seen, old.policy.priors, traits.margin, tolerance)
        linear = adjust(linear, block, past, policy, old.origin.updates)
        moments += moments_of(Partitioned.whole(block.rows, len(batch)), terms)
        seen += len(batch)
    return linear


def _start_new_labels(linear: Linear, known: int, mean: Floats, multilabel: bool) -> None:
    """A new label starts as unlikely for the mean old document as the least likely old one."""
    table, bias = linear
    if isinstance(table, DenseTable) and not multilabel:
        # Among rivals it takes their mean weights, or it would win wherever none scores well.
        table.matrix[:, known:] = shortened(table.matrix[:, :known].mean(axis=1), 8)[:, None]
    bias[known:] = 0
    levels = mean_scores(linear, mean)
    bias[known:] = levels[:known].min() - levels[known:]


def _batches(rows: Rows, linear: Linear, seed: int) -> list[Integers]:
    """A batch is learned on a dense table of its own terms, which for many labels is large."""
    documents = len(rows.offsets) - 1
    if isinstance(linear.table, DenseTable):
        return [np.arange(documents)]
    tables = -(-len(terms_in([rows], linear.table.terms)) * linear.table.labels // _CELLS_PER_BATCH)
    count = min(2 * tables - 1, documents)  # more, because batches share the common terms
    order = np.random.default_rng(seed).permutation(documents)
    return list(map(np.sort, np.array_split(order, max(count, 1))))


def _name_new_labels(given: Encoded, known: list[Label], support: list[int]) -> None:
    for name, count in list(zip(given.names, support, strict=True))[len(known) :]:
        close = get_close_matches(str(name), list(map(str, known)), n=1, cutoff=0.75)
        doubt = f' Is it a typo for "{close[0]}"?' if close else ""
        notices.warning('New label "%s", from %s.%s', name, counted(count, "document"), doubt)
