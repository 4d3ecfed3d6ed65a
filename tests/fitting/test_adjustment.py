import numpy as np
import pytest
from numpy.testing import assert_allclose

from dragpush.decision.answers import Policy
from dragpush.decision.probabilities import Calibration
from dragpush.fitting.adjustment import Past, adjust
from dragpush.learners.learner import Block
from dragpush.sparse.id_lists import lists_of_matrix
from dragpush.sparse.rows import Rows
from dragpush.sparse.table import Linear, zero_table
from tests import reference

TERMS, LABELS = 400, 4


@pytest.mark.parametrize(
    ("known", "given"),
    [(4, [0, 1, 2, 3]), (4, [1]), (3, [3]), (3, [0, 1, 2, 3])],
    ids=["all labels", "one label", "a new label", "new and old labels"],
)
def test_an_update_follows_the_documented_steps(known, given):
    random = np.random.default_rng(0)
    old, new = (reference.unit(1.0 * (random.random((n, TERMS)) < 0.04)) for n in (30, 90))
    old_has = np.eye(LABELS, dtype=bool)[np.arange(len(old)) % known]
    has = np.eye(LABELS, dtype=bool)[random.choice(given, len(new))]
    weights, bias = random.normal(0, 0.3, (TERMS, LABELS)), np.full(LABELS, -0.5)
    expected = reference.adjusted(weights, bias, new, has, old, old_has, np.random.default_rng(7))

    table, (owners, terms) = zero_table(TERMS, LABELS), new.nonzero()
    table.matrix[:] = weights
    offsets = np.searchsorted(owners, np.arange(len(new) + 1))
    rows = Rows(offsets, terms.astype(np.uint32), new[owners, terms].astype(np.float32))
    moments = np.column_stack([old.sum(axis=0), (old**2).sum(axis=0)]).astype(np.float32)
    found = adjust(
        Linear(table, bias.astype(np.float32)),
        Block(rows, lists_of_matrix(has), np.ones(len(new), np.float32)),
        Past(moments, len(old), old_has.mean(axis=0)[:known], margin=1.0, tolerance=1e-6),
        Policy(True, False, Calibration(), old_has.mean(axis=0)),
        seed=7,
    )
    assert np.abs(expected[0] - weights).max() > 0.3
    # Stored weights keep only a few significant bits.
    assert_allclose(found.table.matrix, expected[0], atol=0.02)
    assert_allclose(found.bias, expected[1], atol=0.01)
