"""A folder of corpora: NAME/train.parquet and NAME/test.parquet, with `text`, and `label` or a
list `labels`."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq


class Split(NamedTuple):
    texts: list[str]
    labels: list[Any]

    @property
    def megabytes(self) -> float:
        return sum(len(text.encode()) for text in self.texts) / 1e6

    @property
    def multilabel(self) -> bool:
        return isinstance(self.labels[0], list)

    @property
    def label_sets(self) -> list[set[Any]]:
        return list(map(as_set, self.labels))

    def sample(self, most: int) -> "Split":
        """Evenly spaced, because a corpus may be sorted."""
        count = min(most, len(self.texts))
        return self.take([len(self.texts) * n // count for n in range(count)])

    def take(self, rows: Any) -> "Split":
        return Split(*([column[row] for row in rows] for column in self))


def as_set(labels: Any) -> set[Any]:
    return set(labels) if isinstance(labels, list | tuple) else {labels}


def read_split(corpus: Path, name: str) -> Split:
    split = Split([], [])
    # In batches, so that reading does not set the peak of memory that is measured later.
    for batch in pq.ParquetFile(corpus / f"{name}.parquet").iter_batches(2000):
        split.texts.extend(batch["text"].to_pylist())
        split.labels.extend(
            batch["label" if "label" in batch.column_names else "labels"].to_pylist()
        )
    return split
