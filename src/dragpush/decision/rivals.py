"""Each document's likeliest labels among thousands."""

import numpy as np

from dragpush.runtime.arrays import Floats, Ids
from dragpush.runtime.id_lists import IdLists, lists_of_sizes
from dragpush.runtime.kernel import kernel
from dragpush.runtime.ranking import positions_of_largest
from dragpush.runtime.rows import Rows, row_at
from dragpush.runtime.table import SparseTable, score_row


def best_labels(table: SparseTable, most: int, rows: Rows) -> IdLists:
    """Only labels that score above zero."""
    documents = len(rows.offsets) - 1
    labels, counts = np.empty((documents, most), np.uint32), np.empty(documents, np.uint32)
    _choose(table, rows, np.empty(table.labels, np.float32), labels, counts)
    return lists_of_sizes(counts.astype(np.int64), labels[np.arange(most) < counts[:, None]])


@kernel
def _choose(table: SparseTable, rows: Rows, scores: Floats, labels: Ids, counts: Ids) -> None:
    for index in range(len(counts)):
        score_row(table, row_at(rows, index), scores)
        counts[index] = positions_of_largest(scores, labels[index])
