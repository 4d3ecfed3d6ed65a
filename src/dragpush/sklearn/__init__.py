"""scikit-learn estimators: thin wrappers over the code that `dragpush.train` runs."""

from dragpush.sklearn.matrix import (
    CentroidClassifier,
    DragPushingClassifier,
    ExactDragPushingClassifier,
    GeneralizedCentroidClassifier,
    LargeMarginDragPushingClassifier,
    TangentClassifier,
)
from dragpush.sklearn.text import TextClassifier, TextVectorizer

__all__ = [
    "CentroidClassifier",
    "DragPushingClassifier",
    "ExactDragPushingClassifier",
    "GeneralizedCentroidClassifier",
    "LargeMarginDragPushingClassifier",
    "TangentClassifier",
    "TextClassifier",
    "TextVectorizer",
]
