"""Sparse rows and labels to weights, one method a file."""

from dragpush.learners.centroid import Centroid
from dragpush.learners.dragpushing import DragPushing, LargeMarginDragPushing
from dragpush.learners.exact import Exact
from dragpush.learners.generalized_centroid import GeneralizedCentroid
from dragpush.learners.learner import Learner, Traits
from dragpush.learners.tangent import Tangent
from dragpush.options import Method

LEARNERS: dict[Method, type[Learner]] = {
    "exact": Exact,
    "centroid": Centroid,
    "dragpushing": DragPushing,
    "lmdp": LargeMarginDragPushing,
    "generalized-centroid": GeneralizedCentroid,
    "tangent": Tangent,
}


def traits_of(method: object) -> Traits:
    """The traits of the method with this name; those of the default for an unknown name."""
    return next((each for name, each in LEARNERS.items() if name == method), Exact).traits
