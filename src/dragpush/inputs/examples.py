"""Texts, labels and weights, checked and reduced to the documents that can teach something."""

from typing import Any, NamedTuple

import numpy as np

from dragpush.inputs.labels import Encoded, Label, encode_labels, notice_unlabelled
from dragpush.inputs.texts import Texts, as_texts
from dragpush.inputs.weights import ClassWeight, class_weights, sample_weights
from dragpush.runtime.arrays import Floats, Ids
from dragpush.runtime.errors import DragpushError, counted, notices


class Examples(NamedTuple):
    texts: Texts
    names: list[Label]
    labels: Ids  # places in `names`
    weights: Floats  # the largest is 1


def gather(texts: Any, labels: Any, sample_weight: Any, class_weight: ClassWeight) -> Examples:
    documents = as_texts(texts)
    encoded = encode_labels(labels, len(documents))
    rows = np.flatnonzero(notice_unlabelled(encoded))
    ids, weights = encoded.ids[rows], _scaled(sample_weights(sample_weight, len(documents))[rows])
    factors = class_weights(class_weight, Encoded(encoded.names, ids), weights)
    weights = _scaled(weights * _scaled(factors)[ids]).astype(np.float32)

    weighty = weights > 0
    if not weighty.any():
        raise DragpushError("Every document has a weight of 0, so there is nothing to learn from.")
    if not weighty.all():
        notices.warning("Skipped %s of weight 0.", counted(int((~weighty).sum()), "document"))
    rows, ids, weights = rows[weighty], ids[weighty], weights[weighty]

    present = np.bincount(ids) > 0
    names = [encoded.names[place] for place in np.flatnonzero(present)]
    if len(names) < 2:
        raise DragpushError(
            f"Every document has the label {names[0]!r}. Training needs two labels or more."
        )
    documents = documents if len(rows) == len(documents) else documents.take(rows)
    return Examples(documents, names, (np.cumsum(present) - 1).astype(np.uint32)[ids], weights)


def _scaled(weights: Any) -> Any:
    """Only the ratios of weights matter, and this keeps their sums from overflowing."""
    return weights / (weights.max() or 1)
