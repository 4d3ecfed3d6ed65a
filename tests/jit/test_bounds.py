"""`make test-bounds` runs the kernels' tests with bounds checks. These show that those work."""

import numba
import numpy as np
import pytest

from dragpush.decision.scoring import score_all
from dragpush.sparse.rows import count_uses
from dragpush.sparse.table import Linear, zero_table
from tests.support import to_rows

pytestmark = pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")


def test_an_overrun_in_a_plain_loop_is_caught():
    with pytest.raises(IndexError):
        count_uses(np.array([1], np.uint32), np.zeros(1, np.uint32))


def test_an_overrun_in_a_vector_instruction_is_caught():
    linear = Linear(zero_table(2, 3), np.zeros(3, np.float32))
    with pytest.raises(IndexError):
        score_all(to_rows(np.eye(50)), linear)
