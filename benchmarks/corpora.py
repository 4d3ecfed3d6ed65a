"""A folder of corpora: NAME/train.parquet and NAME/test.parquet, with `text` and `label`."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq


class Split(NamedTuple):
    texts: list[str]
    labels: list[Any]

    @property
    def megabytes(self) -> float:
        return sum(len(text.encode()) for text in self.texts) / 1e6


def read_split(corpus: Path, name: str) -> Split:
    split = Split([], [])
    # In batches, so that reading does not set the peak of memory that is measured later.
    for batch in pq.ParquetFile(corpus / f"{name}.parquet").iter_batches(2000):
        split.texts.extend(batch["text"].to_pylist())
        split.labels.extend(batch["label"].to_pylist())
    return split
