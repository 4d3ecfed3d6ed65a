"""Training and prediction on a Dask cluster. It needs the extra `dask`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dragpush.errors import DragpushError, needs_extra

try:
    import dask.dataframe
    from distributed import Client
except ImportError as error:
    raise ImportError(needs_extra("A cluster", "dask")) from error

import pyarrow as pa

from dragpush import training
from dragpush.dask.cluster import connected
from dragpush.dask.datasets import from_files, from_frame, require_columns
from dragpush.decision.thresholds import MinConfidence
from dragpush.inputs.documents import join_columns
from dragpush.inputs.weights import ClassWeight
from dragpush.model import Model, contents_of
from dragpush.options import Reading, options_from
from dragpush.prediction.columns import Request, label_samples, predictions, request_for
from dragpush.tables.columns.extraction import Extras
from dragpush.tables.columns.label_cells import Splitting

__all__ = ["predict", "train"]

Names = str | Sequence[str]


def train(
    data: Any,
    text: Names = "text",
    label: str = "label",
    *,
    weight: str | None = None,
    time: str | None = None,
    group: str | None = None,
    class_weight: ClassWeight = None,
    client: Client | str | None = None,
    **options: Any,
) -> Model:
    """Learn a model from labelled text, with the work shared among a cluster's workers.

    Args:
        data: A Dask DataFrame; or a file, a folder or a list of files that the workers can read.
        text: The column with the text, or several to join.
        label: The column with the label, or with a list of labels.
        weight: The column that says how much each row counts.
        time: The column with each row's date. The latest rows are held out.
        group: The column whose values, such as customers, are held out whole.
        client: A client or a scheduler's address. By default, the current client.
        options: The options of `dragpush.train`.
    """
    settings = options_from(options)
    splitting, extras = Splitting(settings.multilabel, None), Extras(weight, time, group)
    with connected(client) as cluster:
        if isinstance(data, dask.dataframe.DataFrame):
            found = from_frame(cluster, data, _listed(text), label, splitting, extras)
        else:
            paths = list(map(Path, _listed(data)))
            found = from_files(cluster, paths, Reading(), _listed(text), [label], splitting, extras)
        return training.train_with(settings, *found[:5], class_weight)


def predict(
    model: Model,
    data: Any,
    text: Names | None = None,
    *,
    top: int = 1,
    min_confidence: MinConfidence | None = None,
    precision: float | None = None,
    prefix: str = "",
) -> Any:
    """A lazy Dask DataFrame of the same rows, with the columns that `dragpush predict` adds.

    Args:
        data: A Dask DataFrame, or Parquet files as `dask.dataframe.read_parquet` takes them.
        text: The column with the text, or several. By default, those that the model learned from.
        prefix: What the names of the new columns start with.
    """
    is_frame = isinstance(data, dask.dataframe.DataFrame)
    frame = data if is_frame else dask.dataframe.read_parquet(data, dtype_backend="pyarrow")
    text = text or contents_of(model).origin.columns.text or "text"
    names = require_columns(frame, _listed(text))
    request = request_for(model, top, (), min_confidence, precision, prefix=prefix)
    for name in label_samples(model, request):
        if prefix + name in frame.columns:
            raise DragpushError(f'There is already a column "{prefix + name}". Give a prefix.')
    meta = _with_predictions(dask.dataframe.utils.make_meta(frame), model, names, request)
    shared = dask.delayed(model, traverse=False)  # sent to each worker once
    return frame.map_partitions(_with_predictions, shared, names, request, meta=meta)


def _with_predictions(frame: Any, model: Model, names: list[str], request: Request) -> Any:
    import pandas as pd

    texts = join_columns([frame[name] for name in names])
    samples = label_samples(model, request)
    added, kinds = {}, set(map(type, model.labels))
    for name, cells in predictions(model, texts, request, None).columns.items():
        # The type comes from the model, so that it is the same in every partition.
        mixed = len(kinds) > 1 and not name.startswith("confidence")
        kind = object if mixed else pd.ArrowDtype(pa.array(samples[name]).type)
        added[f"{request.prefix}{name}"] = pd.array(list(cells), kind)
    return frame.assign(**added)


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)
