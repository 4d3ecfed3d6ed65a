"""Labelled data, read by the workers. Only a few numbers for each row come to the client."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dragpush.dask.cluster import Cluster, relay_notices, with_notices
from dragpush.dask.texts import ClusterTexts, packed
from dragpush.errors import DragpushError, listed
from dragpush.execution.progress import tracked
from dragpush.inputs.documents import join_columns, joined
from dragpush.inputs.labels import encode_labels
from dragpush.inputs.texts import Texts
from dragpush.inputs.weights import as_weights
from dragpush.jit.arrays import Flags, Integers
from dragpush.options import Reading
from dragpush.storage.contents import Columns
from dragpush.tables.columns.corrected import refuse_corrections
from dragpush.tables.columns.extraction import Cells, Extras, extract, join_cells
from dragpush.tables.columns.label_cells import Splitting
from dragpush.tables.columns.watching import requiring
from dragpush.tables.datasets import Labelled, assembled, check_classes, with_labels
from dragpush.tables.naming import Naming
from dragpush.tables.reading import Batches, read_source
from dragpush.tables.source import Source


class _Summary(NamedTuple):
    cells: Cells
    lengths: Integers
    blanks: Flags


def from_frame(
    cluster: Cluster,
    frame: Any,
    text: Sequence[str],
    label: str,
    splitting: Splitting,
    extras: Extras,
) -> Labelled:
    """Labelled data from a Dask DataFrame. Labels are read as a file's are, because Dask turns
    lists into strings by default."""
    wanted = require_columns(frame, [*text, label, *extras.options])
    partitions = cluster.client.compute(frame[wanted].to_delayed())
    job = partial(_read_partition, text, label, extras)
    texts, cells = _load(cluster, job, partitions)
    return assembled(texts, cells, Columns(tuple(text), (label,)), splitting)


def from_files(
    cluster: Cluster,
    paths: Sequence[Path],
    reading: Reading,
    text: Sequence[str],
    label: Sequence[str],
    splitting: Splitting,
    extras: Extras,
) -> Labelled:
    """Labelled data with a partition for each file. Workers must find it under the same path."""
    batches = Batches(paths, reading)
    for path in batches.paths:
        if str(path) == "-" or path.is_dir():
            raise DragpushError(f"Workers read tables in files, and {path} is not one.")
    first, columns, _ = with_labels(batches, text, label, extras, None)
    job = partial(_read_file, reading, columns, extras)
    texts, cells = _load(
        cluster, job, [*zip(map(Path.resolve, batches.paths), batches.namings, strict=True)]
    )
    data = assembled(texts, cells, columns, splitting)
    check_classes(data, first, splitting.multilabel)
    return data


def require_columns(frame: Any, names: Sequence[str]) -> list[str]:
    """The names without repeats, or an error if the DataFrame lacks one of those columns."""
    for name in names:
        if name not in frame.columns:
            known = listed(frame.columns)
            raise DragpushError(f'There is no column "{name}". The columns are: {known}.')
    return list(dict.fromkeys(names))


def _load(cluster: Cluster, job: Any, sources: list[Any]) -> tuple[ClusterTexts, list[Cells]]:
    loaded = [cluster.submit(n, _load_partition, job, source) for n, source in enumerate(sources)]
    partitions, reports = (
        [cluster.submit(worker, itemgetter(field), each) for worker, each in enumerate(loaded)]
        for field in (0, 1)
    )
    arriving = tracked("Reading files", reports, len(reports))
    summaries = [relay_notices(*cluster.result(each)) for each in arriving]
    lengths = np.concatenate([summary.lengths for summary in summaries])
    blanks = np.concatenate([summary.blanks for summary in summaries])
    bounds = np.cumsum([0, *(len(summary.lengths) for summary in summaries)])
    texts = ClusterTexts(
        np.arange(len(lengths)), lengths, blanks, len(cluster.workers), cluster, partitions, bounds
    )
    return texts, [summary.cells for summary in summaries]


def _load_partition(job: Any, source: Any) -> tuple[Texts, tuple[_Summary, list[str]]]:
    (given, cells), messages = with_notices(job, source)
    texts = packed(given)
    return texts, (_Summary(cells, texts.sizes(), given.blank()), messages)


def _read_partition(
    text: Sequence[str], label: str, extras: Extras, frame: Any
) -> tuple[Texts, Cells]:
    weights, times, groups = (list[Any](frame[name] if name else ()) for name in extras)
    checked = as_weights(weights, lambda n: f"The weight at index {frame.index[n]}")
    texts = join_columns([frame[name] for name in text])
    return texts, Cells(
        encode_labels(frame[label], len(frame)), checked, times, groups, np.full(len(frame), -1)
    )


def _read_file(
    reading: Reading, columns: Columns, extras: Extras, file: tuple[Path, Naming]
) -> tuple[Texts, Cells]:
    batches = requiring(
        filter(len, read_source(Source(file[0], reading), file[1])), columns, extras
    )
    parts = []
    for batch in batches:
        refuse_corrections(batch, columns.label)
        parts.append(extract(batch, columns, extras))
    return joined([texts for texts, _ in parts]), join_cells([cells for _, cells in parts])
