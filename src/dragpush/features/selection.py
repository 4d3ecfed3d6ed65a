"""Choosing terms by information gain (Yang and Pedersen's measure: the mutual information
between a term's presence and the label)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dragpush.runtime.arrays import Doubles
from dragpush.runtime.label_sets import LabelSets
from dragpush.runtime.rows import Rows


def information_gain(blocks: Sequence[Rows], labels: LabelSets, terms: int) -> Doubles:
    """In nats, for each term. A document counts once for each label, and having none is a label."""
    from scipy import sparse, special  # slow to import, and only max_features needs it

    def n_log_n(n: Any) -> Doubles:
        return np.asarray(special.xlogy(n, n), np.float64)

    unlabelled = sparse.csr_array((labels.sizes == 0)[:, None])
    shape = (labels.documents, int(labels.ids.max()) + 1)
    membership = sparse.csr_array((np.ones(len(labels.ids)), labels.ids, labels.offsets), shape)
    membership = sparse.hstack([membership, unlabelled], "csr")
    sizes = membership.sum(axis=0)
    together = sparse.csr_array((len(sizes), terms))  # documents with the label and the term
    first = 0
    for rows in blocks:
        count = len(rows.offsets) - 1
        presence = (np.ones(len(rows.terms)), rows.terms, rows.offsets)
        together += membership[first : first + count].T @ sparse.csr_array(presence, (count, terms))
        first += count

    # With N·H = N ln N − Σ n ln n for each entropy, labels that never meet the term cancel out.
    pairs = together.tocoo()
    size, both = sizes[pairs.row], pairs.data
    within = np.bincount(pairs.col, n_log_n(both) + n_log_n(size - both) - n_log_n(size), terms)
    frequencies, total = np.bincount(pairs.col, both, terms), float(sizes.sum())
    overall = n_log_n(frequencies) + n_log_n(total - frequencies) - n_log_n(total)
    return (within - overall) / total
