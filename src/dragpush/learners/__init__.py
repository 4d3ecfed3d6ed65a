"""Sparse rows and labels to weights, one method a file."""

from collections.abc import Callable

from dragpush.learners.centroid import Centroid
from dragpush.learners.dragpushing import DragPushing, LargeMarginDragPushing
from dragpush.learners.learner import Learner, Shape
from dragpush.options import Method, Options

LEARNERS: dict[Method, Callable[[Shape, Options], Learner]] = {
    "centroid": Centroid,
    "dragpushing": DragPushing,
    "lmdp": LargeMarginDragPushing,
}
