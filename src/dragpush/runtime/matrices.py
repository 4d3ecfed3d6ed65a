"""Sparse rows to and from SciPy, which is slow to import and so is imported only here and late."""

from typing import Any

import numpy as np

from dragpush.runtime.rows import Rows


def to_scipy(rows: Rows, terms: int) -> Any:
    from scipy import sparse

    # A matrix, not an array, because it takes 32-bit indices where they fit, as liblinear needs.
    return sparse.csr_matrix(
        (rows.values, rows.terms, rows.offsets), (len(rows.offsets) - 1, terms)
    )


def from_scipy(matrix: Any) -> Rows:
    """From a CSR matrix with no term twice in a row."""
    return Rows(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(np.float32, copy=False),
    )
