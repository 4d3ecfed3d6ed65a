"""The model file: safetensors with one JSON header. docs/model-file.md describes the format."""

import hashlib
import re
from functools import partial
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dragpush.decision.answers import Policy
from dragpush.decision.cascade import Gate, Joint
from dragpush.decision.probabilities import Calibration, Usual
from dragpush.decision.thresholds import Share
from dragpush.encoders.encoder import Encoder, EncoderSettings
from dragpush.errors import DragpushError
from dragpush.execution.threads import both, map_in_order
from dragpush.features import saving
from dragpush.features.embedding import Embedding
from dragpush.features.saving import ArrayReader, Arrays, Size
from dragpush.inputs.labels import Label
from dragpush.jit.arrays import Integers
from dragpush.sparse.entries import entries_of, table_from
from dragpush.sparse.rows import Rows
from dragpush.sparse.table import Linear, SparseTable
from dragpush.storage.contents import Contents, Origin
from dragpush.storage.migrations import MIGRATIONS
from dragpush.storage.packed_arrays import pack, unpack

FORMAT = 2

_Length = Annotated[float, msgspec.Meta(ge=1, le=1e9)]
_SIGNATURE = re.compile(rb'.{8}\{\s*"__metadata__"\s*:\s*\{\s*"dragpush"', re.DOTALL)
_SIGNATURE_BYTES = 64
_FAULTS = (
    *(safetensors.SafetensorError, msgspec.DecodeError),
    *(ValueError, TypeError, KeyError, RecursionError),
)
_FASTTEXT = (793712314).to_bytes(4, "little")
_LINEAR_TYPES = {"counts": "<u2", "labels": "<u2", "weights": "<f4", "bias": "<f4"}
_ENCODER_TYPES = {"graph": "u1", "tokenizer": "u1"}
_EMBEDDING_TYPES = dict.fromkeys(("mean", "moments"), "<f4")
_TYPES = {
    f"{section}.{name}": kind
    for section, kinds in {
        "features": saving.FEATURE_TYPES,
        "linear": _LINEAR_TYPES,
        "joint": _LINEAR_TYPES | _ENCODER_TYPES | _EMBEDDING_TYPES,
    }.items()
    for name, kind in kinds.items()
}


class _LinearSettings(msgspec.Struct):
    sparse: bool


class _PolicySettings(msgspec.Struct):
    at_least_one: bool
    threshold: Annotated[float, msgspec.Meta(ge=-1, le=1)]
    sharpness: Size | None  # for one label per document,
    curve: list[tuple[float, Share]] | None  # or for several
    trust: Share = 1.0
    usual: tuple[_Length, Size, Size, float] = Usual()


class _JointSettings(msgspec.Struct):
    encoder: EncoderSettings
    weight: Annotated[float, msgspec.Meta(gt=0, le=1000)]
    gate: tuple[Size, float]
    enough_support: Size
    linear: _LinearSettings
    policy: _PolicySettings


class _Settings(msgspec.Struct):
    labels: list[Label]
    features: saving.FeatureSettings
    linear: _LinearSettings
    policy: _PolicySettings
    origin: Origin
    joint: _JointSettings | None = None


class _Header(msgspec.Struct):
    """Every format keeps `format` here, so that any release can tell a newer file."""

    format: int
    checksum: str = ""
    settings: msgspec.Raw = msgspec.Raw()


def model_bytes(contents: Contents) -> bytes:
    """The whole file."""
    labels, featurizer, linear, policy, origin, joint = contents
    features, feature_arrays, order = saving.saved_form(featurizer)
    table, linear_arrays = _saved_linear(linear, order)
    sections, second = {"features": feature_arrays, "linear": linear_arrays}, None
    if joint:
        second, sections["joint"] = _saved_joint(joint, order)
    settings = msgspec.json.encode(
        _Settings(labels, features, table, _settings_of(policy), origin, second)
    )
    arrays = {f"{section}.{name}": own[name] for section, own in sections.items() for name in own}
    typed = [np.ascontiguousarray(arrays[name], _TYPES[name]) for name in arrays]
    packed = dict(zip(arrays, map_in_order(pack, typed, threads=None), strict=True))
    header = _Header(FORMAT, _checksum(settings, packed), msgspec.Raw(settings))
    # One key, because safetensors orders several differently on each run.
    metadata = {"dragpush": msgspec.json.encode(header).decode()}
    return safetensors.numpy.save(packed, metadata)


def _saved_linear(linear: Linear, order: Integers) -> tuple[_LinearSettings, Arrays]:
    offsets, labels, weights = entries_of(linear.table, order)
    arrays: list[Any] = [np.diff(offsets), labels, weights, linear.bias]
    settings = _LinearSettings(isinstance(linear.table, SparseTable))
    return settings, dict(zip(_LINEAR_TYPES, arrays, strict=True))


def _saved_joint(joint: Joint, order: Integers) -> tuple[_JointSettings, Arrays]:
    (encoder, weight, *numbers), linear, policy, gate, support = joint
    columns = np.append(order, np.arange(len(order), linear.table.terms))
    table, arrays = _saved_linear(linear, columns)
    arrays |= {name: np.frombuffer(getattr(encoder, name), np.uint8) for name in _ENCODER_TYPES}
    arrays |= zip(_EMBEDDING_TYPES, numbers, strict=True)
    return _JointSettings(
        encoder.settings, weight, gate, support, table, _settings_of(policy)
    ), arrays


def model_from(stream: BinaryIO, name: str) -> Contents:
    """Read a model of any released format. `name` is what errors call it."""
    try:
        if (start := stream.read(_SIGNATURE_BYTES)).startswith(_FASTTEXT):
            raise DragpushError(
                f"{name} is a fastText model, which dragpush cannot use. Train again from its "
                "text: dragpush train reads fastText's files."
            )
        if not is_model(start):
            raise ValueError("not a model")
        data = start + stream.read()
        layout = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
        header = msgspec.json.decode(layout["__metadata__"]["dragpush"], type=_Header)
        if header.format > FORMAT:
            raise DragpushError(
                f"{name} is in model format {header.format}, and this dragpush reads up to "
                f"{FORMAT}. Upgrade dragpush."
            )
        packed = safetensors.numpy.load(data)
        if header.format < 1 or header.checksum != _checksum(header.settings, packed):
            raise ValueError("wrong checksum")
        settings = msgspec.json.decode(header.settings)
        for version in range(header.format, FORMAT):
            settings, packed = MIGRATIONS[version](settings, packed)
        return _assemble(msgspec.convert(settings, _Settings), packed)
    except DragpushError:
        raise
    except _FAULTS as error:
        raise DragpushError(
            f"{name} is damaged, or is not a dragpush model. Check the name, or train it again."
        ) from error


def is_model(start: bytes) -> bool:
    """Whether a file that starts with these bytes claims to be one."""
    return bool(_SIGNATURE.match(start))


def _checksum(settings: bytes | msgspec.Raw, arrays: Arrays) -> str:
    digest = hashlib.sha256(settings)
    for name in sorted(arrays):
        digest.update(arrays[name].data)
    return digest.hexdigest()


def _assemble(settings: _Settings, packed: Arrays) -> Contents:
    """Kernels check no bounds, and anyone can compute a checksum, so trust no size or index."""

    def array(section: str, name: str) -> NDArray[Any]:
        name = f"{section}.{name}"
        values = unpack(packed[name], _TYPES[name])
        is_float = values.dtype.kind == "f"
        if is_float and not -1e12 < values.min(initial=0) <= values.max(initial=0) < 1e12:
            raise ValueError(f"{name} is out of range")
        return values

    featurizer, linear = both(
        lambda: saving.featurizer_from(settings.features, partial(array, "features")),
        lambda: _linear(settings.linear, settings, partial(array, "linear")),
        None,
    )
    if len(featurizer) != linear.table.terms:
        raise ValueError("the terms do not match the weights")
    baseline = settings.origin.baseline
    if baseline and len(baseline.held_out.labels) > len(settings.labels):
        raise ValueError("the baseline has other labels")
    policy = _policy(settings.policy, settings.origin)
    joint = _joint(settings.joint, settings, partial(array, "joint")) if settings.joint else None
    if joint and joint.linear.table.terms != len(featurizer) + joint.embedding.encoder.width:
        raise ValueError("the columns do not match the joint weights")
    return Contents(settings.labels, featurizer, linear, policy, settings.origin, joint)


def _joint(own: _JointSettings, settings: _Settings, array: ArrayReader) -> Joint:
    encoder = Encoder(own.encoder, *(array(name).tobytes() for name in _ENCODER_TYPES))
    mean, moments = array("mean").reshape(encoder.width), array("moments").reshape(encoder.width, 2)
    if moments[:, 1].min() < 0:
        raise ValueError("a sum of squares is negative")
    embedding = Embedding(encoder, own.weight, mean, moments)
    linear, policy = _linear(own.linear, settings, array), _policy(own.policy, settings.origin)
    return Joint(embedding, linear, policy, Gate(*own.gate), own.enough_support)


def _linear(own: _LinearSettings, settings: _Settings, array: ArrayReader) -> Linear:
    bias, counts = array("bias"), array("counts")
    offsets = np.append(0, np.cumsum(counts, dtype=np.int64))
    entries = Rows(offsets, array("labels").astype(np.uint32), array("weights"))
    per_label = (settings.labels, set(settings.labels), settings.origin.support)
    if any(len(values) != len(bias) for values in per_label):
        raise ValueError("the labels do not match the bias")
    if not offsets[-1] == len(entries.terms) == len(entries.values):
        raise ValueError("the weights do not match their counts")
    if entries.terms.max(initial=0) >= len(bias):
        raise ValueError("a weight has no label")
    return Linear(table_from(entries, len(bias), own.sparse), bias)


def _settings_of(policy: Policy) -> _PolicySettings:
    sharpness, trust, knots, heights, usual, _ = policy.calibration
    curve = list(zip(knots.tolist(), heights.tolist(), strict=True)) or None
    softmax = None if policy.multilabel else sharpness
    return _PolicySettings(policy.at_least_one, policy.threshold, softmax, curve, trust, usual)


def _policy(settings: _PolicySettings, origin: Origin) -> Policy:
    if not settings.curve and settings.sharpness is None:
        raise ValueError("there is no calibration")
    knots, heights = np.array(sorted(settings.curve or []), np.float64).reshape(-1, 2).T.copy()
    calibration = Calibration(
        settings.sharpness or 0.0, settings.trust, knots, heights, Usual(*settings.usual)
    )
    priors = np.array(origin.support, np.float64) / max(origin.documents, 1)
    return Policy(
        bool(settings.curve), settings.at_least_one, calibration, priors, settings.threshold
    )
