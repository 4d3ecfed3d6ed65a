"""A model's contents, with labels renamed or merged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from dragpush.decision.answers import Policy
from dragpush.decision.scoring import mean_scores
from dragpush.errors import DragpushError
from dragpush.inputs.labels import Label, encode_labels, find_label, matching_places
from dragpush.jit.arrays import Floats, Integers
from dragpush.sparse.entries import entries_of, table_from
from dragpush.sparse.operations import mixed
from dragpush.sparse.rows import Rows
from dragpush.sparse.table import Linear, SparseTable
from dragpush.storage.contents import Contents


def new_names(labels: list[Label], names: Mapping[Any, Label]) -> tuple[list[Label], Integers]:
    """The labels after renaming by `names`, and the place among them of each old one."""
    if not isinstance(names, Mapping):
        raise DragpushError("Give a dict from each old label to its new name.")
    wanted: dict[int, Label] = {}
    for old, new in names.items():
        if len(checked := encode_labels([new], 1).names) != 1:
            raise DragpushError(f'The label "{old}" needs one new name, not {new!r}.')
        wanted[find_label(old, labels)] = checked[0]
    # A new name that is another spelling of a label that stays means that label.
    staying = [label for place, label in enumerate(labels) if place not in wanted]
    spellings, matches = matching_places(list(wanted.values()), staying)
    wanted = {place: spellings[match] for place, match in zip(wanted, matches, strict=True)}
    places: dict[Label, int] = {}
    each = [places.setdefault(wanted.get(k, label), len(places)) for k, label in enumerate(labels)]
    return list(places), np.array(each, np.int64)


def renamed(old: Contents, names: Mapping[Any, Label]) -> Contents:
    """A model's contents with labels renamed. Labels that get the same name are merged."""
    labels, places = new_names(old.labels, names)
    if len(labels) == len(old.labels):
        return old._replace(labels=labels)
    if len(labels) == 1 and not old.policy.multilabel:
        raise DragpushError("That would merge all the labels, and a model needs two.")
    documents = old.origin.documents
    support = np.minimum(np.bincount(places, old.origin.support), documents).astype(np.int64)
    changes = {"support": support.tolist(), "estimate": None, "encoder": None}
    baseline = old.origin.baseline and old.origin.baseline.merged(places)
    origin = replace(old.origin, **changes, baseline=baseline, updates=old.origin.updates + 1)

    def merged(linear: Linear, policy: Policy, moments: Floats) -> dict[str, Any]:
        levels = mean_scores(linear, moments[:, 0] / np.float32(documents))
        linear = _merged(linear, places, levels, policy.multilabel)
        return {"linear": linear, "policy": policy._replace(priors=support / documents)}

    moments, joint = old.featurizer.usage.moments, old.joint
    if joint:
        wide = np.vstack([moments, joint.embedding.moments])
        joint = joint._replace(**merged(joint.linear, joint.policy, wide))
    first = merged(old.linear, old.policy, moments)
    return old._replace(labels=labels, origin=origin, joint=joint, **first)


def _merged(linear: Linear, places: Integers, levels: Floats, multilabel: bool) -> Linear:
    """The best of several scores is not linear. The sum of what each has beyond an unrelated
    label's score comes close."""
    sizes, is_sparse = np.bincount(places), isinstance(linear.table, SparseTable)
    olds, news, shares = np.arange(len(places)), places, np.ones(len(places))
    shifts = np.zeros(len(sizes))
    for label in np.flatnonzero(sizes > 1):
        parts, count = places == label, sizes[label]
        if multilabel or is_sparse:  # each was learned against the rest
            shifts[label] = levels[parts].max() - levels[parts].sum()
            continue
        # The rivals' mean is the unrelated score. Similar labels rise together, so damp the sum.
        shares[: len(places)][parts] = damping = count ** (-1 / 3)
        rivals = np.flatnonzero(~parts)
        olds, news = np.append(olds, rivals), np.append(news, np.full(len(rivals), label))
        shares = np.append(shares, np.full(len(rivals), (1 - count * damping) / len(rivals)))
    order, offsets = np.argsort(olds, kind="stable"), np.append(0, np.cumsum(np.bincount(olds)))
    mix = Rows(offsets, news[order].astype(np.uint32), shares[order].astype(np.float32))
    entries = mixed(entries_of(linear.table), mix, len(sizes))
    bias = np.bincount(news, shares * linear.bias[olds]) + shifts
    return Linear(table_from(entries, len(sizes), is_sparse), bias.astype(np.float32))
