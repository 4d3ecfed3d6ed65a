"""Sparse rows and labels to weights, one method a file."""

from collections.abc import Callable
from typing import NamedTuple

from dragpush.learners.centroid import Centroid
from dragpush.learners.dragpushing import DragPushing, LargeMarginDragPushing
from dragpush.learners.exact import Exact
from dragpush.learners.generalized_centroid import GeneralizedCentroid
from dragpush.learners.learner import Learner, Task
from dragpush.learners.tangent import Tangent
from dragpush.options import Method, Options


class Traits(NamedTuple):
    learner: Callable[[Task, Options], Learner]
    binary: bool = False  # it always learns each label against the rest
    columns_per_label: int = 2  # in its table, against the rest
    resumes: bool = False  # after `finish`, more steps improve the same weights
    margin: float = 0.25  # a comfortable lead, in its scores
    sharpness: float = 11.0  # a typical one, for when none can be measured
    tolerance: float = 0.0003  # a change of its scores too small to matter
    bytes_per_weight: int = 16  # of the final table, while it learns


LEARNERS: dict[Method, Traits] = {
    "exact": Traits(
        Exact,
        columns_per_label=1,
        resumes=True,
        margin=1.0,
        sharpness=4.0,
        tolerance=0.004,
        bytes_per_weight=4,
    ),
    "centroid": Traits(Centroid),
    "dragpushing": Traits(DragPushing),
    "lmdp": Traits(LargeMarginDragPushing),
    "generalized-centroid": Traits(
        GeneralizedCentroid, binary=True, columns_per_label=1, bytes_per_weight=24
    ),
    "tangent": Traits(Tangent, binary=True, bytes_per_weight=32),
}


def traits_of(method: object) -> Traits:
    """For the name that a model file holds."""
    return next((recipe for name, recipe in LEARNERS.items() if name == method), LEARNERS["exact"])
