"""Run to convergence, the learner reaches the optimum that SciPy finds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from tests import reference
from tests.support import fitted

DOCUMENTS, TERMS, LABELS, BIAS = 30, 6, 4, 0.2


@pytest.fixture(params=[0.25, 2.0], ids="cost {}".format)
def cost(request):
    return request.param


@pytest.fixture
def problem():
    random, labels = np.random.default_rng(0), np.arange(DOCUMENTS) % LABELS
    documents = random.random((DOCUMENTS, TERMS)) + 0.5 * np.eye(TERMS)[labels]
    return reference.unit(documents), labels, random.uniform(0.5, 2, DOCUMENTS)


def with_bias(documents):
    return np.c_[documents, np.full(len(documents), BIAS)]


def test_one_label_each_solves_the_crammer_singer_problem(problem, cost):
    """½‖W − centroids‖² + C Σ weight·ξ², where each rival trails by 1 − ξ or more."""
    documents, labels, weights = problem
    prior = np.c_[reference.unit(reference.summed_centroids(*problem)), np.zeros(LABELS)].ravel()
    rivals = np.eye(LABELS)[labels] == 0

    def objective(x):
        return np.square(x[: len(prior)] - prior).sum() / 2 + cost * weights @ x[len(prior) :] ** 2

    def room(x):
        scores = with_bias(documents) @ x[: len(prior)].reshape(LABELS, -1).T
        return (scores[~rivals][:, None] - scores - 1 + x[len(prior) :, None])[rivals]

    start, limits = np.r_[prior, np.ones(DOCUMENTS)], {"type": "ineq", "fun": room}
    best = optimize.minimize(
        objective, start, constraints=limits, tol=1e-10, options={"maxiter": 999}
    )
    table, bias = fitted(*problem, method="exact", cost=cost, passes=500)
    assert_allclose(np.c_[table.matrix.T, bias / BIAS].ravel(), best.x[: len(prior)], atol=1e-3)


@pytest.mark.parametrize("parts", [1, 3])
def test_several_labels_each_solve_a_squared_hinge_problem(problem, cost, parts):
    documents, labels, weights = problem
    has = (labels[:, None] + np.arange(3)) % LABELS < 2
    table, bias = fitted(documents, has, weights, parts, method="exact", cost=cost, passes=500)
    for label, yes in enumerate(has.T):
        prior = np.r_[2 * reference.unit(weights[yes] @ documents[yes]), 0]

        def objective(w, prior=prior, yes=yes):
            slack = np.maximum(1 - np.where(yes, 1, -1) * (with_bias(documents) @ w - 1), 0)
            return np.square(w - prior).sum() / 2 + cost * weights @ slack**2

        found = np.r_[table.matrix[:, label], (bias[label] + 1) / BIAS]
        assert_allclose(found, optimize.minimize(objective, prior, tol=1e-10).x, atol=1e-3)
