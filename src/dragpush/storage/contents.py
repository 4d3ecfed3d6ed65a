"""What a model is made of."""

from typing import NamedTuple

import msgspec

from dragpush.decision.answers import Policy
from dragpush.decision.cascade import Joint
from dragpush.decision.drift import Baseline
from dragpush.decision.thresholds import Precisions
from dragpush.features.featurizer import Featurizer
from dragpush.inputs.labels import Label
from dragpush.metrics import Estimate
from dragpush.sparse.table import Linear


class Columns(msgspec.Struct, frozen=True):
    """Where the training file held its data."""

    text: tuple[str, ...] = ()
    label: tuple[str, ...] = ()  # several are one 0/1 column for each label
    label_separator: str | None = None  # between the labels in one cell


class EncoderUse(msgspec.Struct, frozen=True):
    """What the encoder did on the held-out documents."""

    words_estimate: Estimate  # without it
    share: float  # of those documents that needed it


class Origin(msgspec.Struct, frozen=True):
    """How a model came to be. No score depends on it."""

    dragpush_version: str
    unicode_version: str
    options: dict[str, str | int | float | bool | None]
    documents: int
    support: list[int]  # training documents for each label
    estimate: Estimate | None
    updates: int = 0
    columns: Columns = Columns()
    precisions: Precisions = []
    encoder: EncoderUse | None = None
    guessed: int = 0  # of the documents, names and texts whose labels were guessed
    chosen: int = 0  # and other documents that were no random sample
    baseline: Baseline | None = None


class Contents(NamedTuple):
    """A whole model. In its file, each field is a section."""

    labels: list[Label]
    featurizer: Featurizer
    linear: Linear
    policy: Policy
    origin: Origin
    joint: Joint | None = None
