"""Labelled data, read by the workers. Only a few numbers for each row come to the client."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dragpush.dask.cluster import Cluster, heard, with_notices
from dragpush.dask.texts import ClusterTexts, packed
from dragpush.files.datasets import Labelled, Targets, check_classes, targets_from, with_labels
from dragpush.files.extraction import extract, requiring
from dragpush.files.label_cells import Splitting
from dragpush.files.model_file import Columns
from dragpush.files.reading import Batches, read_source
from dragpush.files.source import Source
from dragpush.inputs.labels import Encoded, encode_labels, join_labels
from dragpush.inputs.texts import Texts, join_columns, joined
from dragpush.inputs.weights import as_weights
from dragpush.options import Reading
from dragpush.runtime.arrays import Doubles, Flags, Integers
from dragpush.runtime.errors import DragpushError, listed
from dragpush.runtime.progress import tracked


class _Summary(NamedTuple):
    labels: Encoded
    weights: Doubles
    lengths: Integers
    blanks: Flags


def from_frame(
    cluster: Cluster,
    frame: Any,
    text: Sequence[str],
    label: str,
    splitting: Splitting,
    weight: str | None,
) -> Labelled:
    """Labels are read as a file's are, because Dask turns lists into strings by default."""
    wanted = require_columns(frame, [*text, label, *filter(None, [weight])])
    partitions = cluster.client.compute(frame[wanted].to_delayed())
    job = partial(_read_partition, text, label, weight)
    texts, summaries = _load(cluster, job, partitions)
    return Labelled(texts, *_targets(summaries, Columns(tuple(text), (label,)), splitting))


def from_files(
    cluster: Cluster,
    paths: Sequence[Path],
    reading: Reading,
    text: Sequence[str],
    label: Sequence[str],
    splitting: Splitting,
    weight: str | None,
) -> Labelled:
    """Each file is a partition, and workers must find it under the same path."""
    batches = Batches(paths, reading)
    for path in batches.paths:
        if str(path) == "-" or path.is_dir():
            raise DragpushError(f"Workers read tables in files, and {path} is not one.")
    first, columns, _ = with_labels(batches, text, label, weight, None)
    job = partial(_read_file, reading, columns, weight)
    texts, summaries = _load(cluster, job, [path.resolve() for path in batches.paths])
    targets = _targets(summaries, columns, splitting)
    check_classes(targets, first, splitting.multilabel)
    return Labelled(texts, *targets)


def require_columns(frame: Any, names: Sequence[str]) -> list[str]:
    for name in names:
        if name not in frame.columns:
            raise DragpushError(
                f'There is no column "{name}". The columns are: {listed(frame.columns)}.'
            )
    return list(dict.fromkeys(names))


def _load(cluster: Cluster, job: Any, sources: list[Any]) -> tuple[ClusterTexts, list[_Summary]]:
    loaded = [cluster.submit(team, _hearing, job, source) for team, source in enumerate(sources)]
    partitions, reports = (
        [cluster.submit(team, itemgetter(field), each) for team, each in enumerate(loaded)]
        for field in (0, 1)
    )
    summaries = [
        heard(*cluster.result(each)) for each in tracked("Reading files", reports, len(reports))
    ]
    lengths = np.concatenate([summary.lengths for summary in summaries])
    blanks = np.concatenate([summary.blanks for summary in summaries])
    bounds = np.cumsum([0, *(len(summary.lengths) for summary in summaries)])
    texts = ClusterTexts(
        np.arange(len(lengths)), lengths, blanks, len(cluster.workers), cluster, partitions, bounds
    )
    return texts, summaries


def _hearing(job: Any, source: Any) -> tuple[Texts, tuple[_Summary, list[str]]]:
    (given, labels, weights), messages = with_notices(job, source)
    texts = packed(given)
    return texts, (_Summary(labels, weights, texts.sizes(), given.blank()), messages)


def _read_partition(
    text: Sequence[str], label: str, weight: str | None, frame: Any
) -> tuple[Texts, Encoded, Doubles]:
    weights = np.zeros(0)
    if weight:
        weights = as_weights(
            frame[weight].tolist(), lambda n: f"The weight at index {frame.index[n]}"
        )
    texts = join_columns([frame[name] for name in text])
    return texts, encode_labels(frame[label], len(frame)), weights


def _read_file(
    reading: Reading, columns: Columns, weight: str | None, path: Path
) -> tuple[Texts, Encoded, Doubles]:
    texts: list[Texts] = []
    batches = requiring(filter(len, read_source(Source(path, reading))), columns, weight)
    cells, weights = extract(batches, columns, weight, texts.append)
    return joined(texts), join_labels(cells), weights


def _targets(summaries: list[_Summary], columns: Columns, splitting: Splitting) -> Targets:
    cells, weights, *_ = zip(*summaries, strict=True)
    return targets_from(cells, np.concatenate(weights), columns, splitting)
