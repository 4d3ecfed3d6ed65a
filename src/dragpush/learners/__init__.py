"""Sparse rows and labels to weights, one method a file."""

from collections.abc import Callable
from typing import NamedTuple

from dragpush.learners.centroid import Centroid
from dragpush.learners.dragpushing import DragPushing, LargeMarginDragPushing
from dragpush.learners.generalized_centroid import GeneralizedCentroid
from dragpush.learners.learner import Learner, Task
from dragpush.learners.tangent import Tangent
from dragpush.options import Method, Options


class Recipe(NamedTuple):
    learner: Callable[[Task, Options], Learner]
    binary: bool = False  # it always learns each label against the rest


LEARNERS: dict[Method, Recipe] = {
    "centroid": Recipe(Centroid),
    "dragpushing": Recipe(DragPushing),
    "lmdp": Recipe(LargeMarginDragPushing),
    "generalized-centroid": Recipe(GeneralizedCentroid, binary=True),
    "tangent": Recipe(Tangent, binary=True),
}
