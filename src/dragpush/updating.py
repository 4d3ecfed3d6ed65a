"""A model's contents, after learning from corrections."""

from difflib import get_close_matches
from typing import Any

import numpy as np
from msgspec.structs import replace

from dragpush.features.extension import extended
from dragpush.features.memory import Memory, moments_of
from dragpush.files.model_file import Contents
from dragpush.fitting.updates import adjust
from dragpush.inputs.examples import check_label_count, rows_with_text
from dragpush.inputs.labels import Encoded, Label, encode_labels, match_labels, usable_rows
from dragpush.inputs.texts import Texts
from dragpush.learners import recipe_named
from dragpush.learners.learner import Block
from dragpush.runtime.errors import DragpushError, counted, notices
from dragpush.runtime.table import Linear, zero_table


def updated(old: Contents, texts: Texts, labels: Any, threads: int | None) -> Contents:
    given = encode_labels(labels, len(texts))
    multilabel, known = old.policy.multilabel, len(old.labels)
    if not multilabel and (given.sets.sizes > 1).any():
        raise DragpushError("This model gives one label, but some of these documents have several.")
    rows = rows_with_text(usable_rows(given, multilabel), texts.blank())
    texts, given = texts.take(rows), match_labels(given.take(rows).in_use(), old.labels)
    check_label_count(given.names[known:], len(given.sets.ids))
    support = np.bincount(given.sets.ids, minlength=len(given.names))
    _name_new_labels(given, old.labels, support.tolist())

    vectorizer, new_ids = extended(old.vectorizer, texts, old.memory.dropped, threads)
    table = zero_table(len(vectorizer), len(given.names))
    table.matrix[new_ids, :known] = old.linear.table.matrix
    moments = np.zeros((len(vectorizer), 2), np.float32)
    moments[new_ids] = old.memory.moments
    mean = moments[:, 0] / np.float32(max(old.origin.documents, 1))
    linear = Linear(table, np.resize(old.linear.bias, len(given.names)))
    if len(given.names) > known:
        # A new label starts as unlikely for the mean old document as the least likely old one.
        # Among rivals it takes their mean weights, or it would win wherever none scores well.
        levels = np.einsum("t,tk->k", mean[new_ids], old.linear.table.matrix) + old.linear.bias
        weights = old.linear.table.matrix.mean(axis=1) * np.float32(not multilabel)
        table.matrix[new_ids, known:] = weights[:, None]
        linear.bias[known:] = levels.min() - np.einsum("t,t", mean[new_ids], weights)

    support[:known] += old.origin.support
    documents = old.origin.documents + len(texts)
    policy = old.policy._replace(
        priors=support / documents,
        at_least_one=old.policy.at_least_one and bool(given.sets.sizes.all()),
    )
    block = Block(
        vectorizer.transform_all(texts, threads), given.sets, np.ones(len(texts), np.float32)
    )
    margin = recipe_named(old.origin.options.get("method")).margin
    adjust(linear, block, moments[:, 1], mean, policy, margin, known, old.origin.updates)

    memory = Memory(moments + moments_of(block.rows, len(vectorizer)), old.memory.dropped)
    changes = {"documents": documents, "support": support.tolist(), "estimate": None}
    origin = replace(old.origin, **changes, updates=old.origin.updates + 1)
    return Contents(given.names, vectorizer, linear, policy, memory, origin)


def _name_new_labels(given: Encoded, known: list[Label], support: list[int]) -> None:
    for name, count in list(zip(given.names, support, strict=True))[len(known) :]:
        close = get_close_matches(str(name), list(map(str, known)), n=1, cutoff=0.75)
        doubt = f' Is it a typo for "{close[0]}"?' if close else ""
        notices.warning('New label "%s", from %s.%s', name, counted(count, "document"), doubt)
