import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import dragpush
from dragpush.learners.generalized_centroid import as_distances
from dragpush.learners.learner import Block, Task
from dragpush.learners.tangent import Tangent
from dragpush.options import Options
from dragpush.sparse.id_lists import lists_of_matrix
from dragpush.sparse.table import table_of
from tests import reference
from tests.support import fitted, to_rows

ROTATIONS = ["projection", "alternating"]


@pytest.fixture(params=[1, 19], ids="{} labels".format)
def problem(request):
    random = np.random.default_rng(request.param)
    documents = reference.unit(random.random((120, 60)) * (random.random((120, 60)) < 0.3))
    noisy = documents @ random.normal(size=(60, request.param)) + random.normal(0, 0.2, (120, 1))
    return documents, noisy > np.quantile(noisy, 0.7, axis=0), random.uniform(0.5, 2, 120)


def assert_same_planes(linear, planes):
    """The product scales each plane so that its normal has length 1."""
    expected = [np.append(w, -theta) / np.linalg.norm(w) for w, theta in planes]
    assert_allclose(np.vstack([linear.table.matrix, linear.bias]).T, expected, atol=2e-4)


@pytest.mark.parametrize("parts", [1, 3])
def test_generalized_centroid_follows_equation_2(problem, parts):
    documents, has, weights = problem
    planes = [reference.generalized_centroid(documents, yes, weights) for yes in has.T]
    assert_same_planes(fitted(*problem, parts, method="generalized-centroid"), planes)


@pytest.mark.parametrize("rotation", ROTATIONS)
@pytest.mark.parametrize(("passes", "parts"), [(0, 1), (1, 1), (7, 1), (7, 3)])
def test_tangent_follows_section_2(problem, rotation, passes, parts):
    documents, has, weights = problem
    planes = [reference.tangent(documents, yes, weights, rotation, passes) for yes in has.T]
    options = {"method": "tangent", "rotation": rotation, "passes": passes}
    assert_same_planes(fitted(*problem, parts, **options), planes)


@st.composite
def separable(draw):
    """Stretched clouds with a gap between them, which the centroids' plane rarely finds."""
    random, dimensions = (
        np.random.default_rng(draw(st.integers(0, 2**32))),
        draw(st.integers(2, 12)),
    )
    points = random.normal(size=(60, dimensions)) * random.uniform(0.3, 3, dimensions)
    normal = reference.unit(random.normal(size=dimensions))
    positive = points @ normal > np.quantile(points @ normal, draw(st.floats(0.1, 0.9)))
    return np.float32(points + 0.3 * np.outer(positive, normal)).astype(float), positive


@pytest.mark.parametrize("rotation", ROTATIONS)
@given(separable())
def test_each_plane_passes_through_the_points_that_the_paper_names(rotation, data):
    """d_p at first; then the centroids of the accepted negatives and the rejected positives."""
    points, positive = data
    block = Block(to_rows(points), lists_of_matrix(positive[:, None]), np.ones(60, np.float32))
    task = Task(points.shape[1], 1, True, np.ones(1, np.float32))
    learner = Tangent(task, Options(rotation=rotation, passes=3))
    learner.start(block)
    learner.next_pass()
    learner.step(block, np.arange(60))
    size = sum(np.linalg.norm(points[side].mean(axis=0)) for side in (positive, ~positive))
    checked = 0
    for _, _, _, named in reference.tangent_iterates(points, positive, np.ones(60), rotation):
        hair = 1e-5 * size * math.hypot(*learner.normals.table.matrix[:, 0])  # before the turn
        if not learner.next_pass():
            break
        normal, threshold = learner.normals.table.matrix[:, 0], learner.thresholds[0]
        for point, height in zip(named, (threshold + 2 * hair, threshold - 2 * hair), strict=True):
            if point is not None:
                assert normal @ point == pytest.approx(height, abs=1e-3 * math.hypot(*normal))
                checked += 1
        learner.step(block, np.arange(60))
    assume(checked)  # which fails the test if the learner never turns a plane


@given(separable())
def test_the_default_rotation_separates_separable_classes(data):
    points, positive = data
    table, bias = fitted(points, positive[:, None], np.ones(60), method="tangent", passes=1000)
    assert_array_equal(points @ table.matrix[:, 0] + bias > 0, positive)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "generalized-centroid"},
        *({"method": "tangent", "rotation": r} for r in ROTATIONS),
    ],
)
def test_empty_sides_and_zero_denominators_leave_sound_planes(options):
    documents = np.array([[1.0, 0], [1, 0], [0, 1], [0, 1], [0, 0]])
    everyone, nobody, twins_disagree = [1] * 5, [0] * 5, [1, 0, 1, 0, 0]
    has = np.array([everyone, nobody, twins_disagree]).T
    table, bias = fitted(documents, has, np.ones(5), **options)
    scores = documents[:4] @ table.matrix + bias
    assert np.isfinite(scores).all()
    assert_array_equal(scores[:, :2] > 0, has[:4, :2])


@pytest.mark.parametrize("rotation", ROTATIONS)
def test_a_plane_does_not_depend_on_the_labels_that_share_its_sweep(rotation):
    texts = ["c", "c c", "b b", "c b", "c a", "b", "c b", "b", "a a", "c c", "b c", "b"]
    labels = [0, 2, 0, 2, 0, 0, 2, 0, 1, 2, 1, 0]
    options = {"method": "tangent", "rotation": rotation, "features": "words", "holdout": 0}
    together, apart = (dragpush.train(texts, labels, threads=n, **options) for n in (1, 3))
    assert_array_equal(together.scores(texts), apart.scores(texts))


def test_a_vanishing_normal_keeps_its_side():
    linear = as_distances(table_of(np.array([[1e-42], [0]])), np.array([5e-43]))
    assert_array_equal(np.sign(linear.table.matrix[:, 0] + linear.bias), [1, -1])
