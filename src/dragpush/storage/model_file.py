"""The model file: safetensors with one JSON header. docs/model-file.md describes the format."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, NamedTuple, cast

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dragpush.decision.answers import Policy
from dragpush.decision.probabilities import Calibration, Usual
from dragpush.errors import DragpushError
from dragpush.execution.threads import both, map_in_order
from dragpush.features.featurizer import Featurizer
from dragpush.features.privacy import neutral_order, sorted_list
from dragpush.features.usage import Usage
from dragpush.features.vocabulary import Terms
from dragpush.features.weighting import Weighting
from dragpush.inputs.labels import Label
from dragpush.metrics import Estimate
from dragpush.sparse.entries import entries_of, table_from
from dragpush.sparse.rows import Rows
from dragpush.sparse.table import Linear, SparseTable
from dragpush.storage.atomic import replacing
from dragpush.storage.packed_arrays import pack, unpack
from dragpush.text.alphabet import pack_alphabet, unpack_alphabet
from dragpush.text.phrases import within
from dragpush.text.stemming import Stemming, Stems, stemming_for

FORMAT = 2

_Size = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Length = Annotated[float, msgspec.Meta(ge=1, le=1e9)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_SIGNATURE = re.compile(rb'.{8}\{\s*"__metadata__"\s*:\s*\{\s*"dragpush"', re.DOTALL)
_SIGNATURE_BYTES = 64
Arrays = dict[str, NDArray[Any]]
_Unpacker = Callable[[str], NDArray[Any]]
_TYPES = {
    "weight_counts": "<u2",
    "weight_labels": "<u2",
    "weights": "<f4",
    "bias": "<f4",
    "factors": "<f4",
    "sums": "<f4",
    "squares": "<f4",
    "dropped": "u1",
    "words": "u1",
    "pieces": "u1",
    "phrases": "<u8",
    "unstemmed": "u1",
    "stems": "u1",
    "alphabet_starts": "<u4",
    "alphabet_entries": "<u4",
    "alphabet_replacements": "<u4",
}


class Columns(msgspec.Struct, frozen=True):
    """Where the training file held its data."""

    text: tuple[str, ...] = ()
    label: tuple[str, ...] = ()  # several are one 0/1 column for each label
    label_separator: str | None = None  # between the labels in one cell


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
    precisions: list[tuple[_Share, _Share]] = []  # see `Precisions`


class Contents(NamedTuple):
    labels: list[Label]
    featurizer: Featurizer
    linear: Linear
    policy: Policy
    memory: Usage
    origin: Origin


class _Stemming(msgspec.Struct):
    language: str
    drops_numbers: bool
    stop_words: list[str]
    kept: bool = False  # whether the file has the stems of its words


class _Features(msgspec.Struct):
    stemming: _Stemming | None
    sublinear_tf: bool
    piece_style: Literal[0, 1, 2]
    piece_length: _Size
    unknown: _Size


class _Settings(msgspec.Struct):
    labels: list[Label]
    sparse: bool
    features: _Features
    at_least_one: bool
    threshold: Annotated[float, msgspec.Meta(ge=-1, le=1)]
    sharpness: _Size | None  # for one label per document,
    curve: list[tuple[float, _Share]] | None  # or for several
    origin: Origin
    trust: _Share = 1.0
    usual: tuple[_Length, _Size, _Size, float] = Usual()


class _Header(msgspec.Struct):
    """Every format keeps `format` here, so that any release can tell a newer file."""

    format: int
    checksum: str = ""
    settings: msgspec.Raw = msgspec.Raw()


def write_model(contents: Contents, path: Path) -> None:
    data = model_bytes(contents)
    with replacing(path) as stream:
        stream.write(data)


def model_bytes(contents: Contents) -> bytes:
    labels, featurizer, linear, policy, memory, origin = contents
    weighting, calibration = featurizer.weighting, policy.calibration
    terms, order = neutral_order(featurizer, memory.moments)
    stemming, stems = None, Stems(b"", b"", b"")
    if (rules := featurizer.stemming) is not None:
        stop_words, stems = sorted(rules.stop_words), rules.kept or stems
        stemming = _Stemming(rules.language, rules.drops_numbers, stop_words, bool(rules.kept))
    style = cast(Literal[0, 1, 2], terms.piece_style)
    features = _Features(
        stemming, weighting.sublinear_tf, style, weighting.piece_length, weighting.unknown
    )
    sharpness = None if policy.multilabel else calibration.sharpness
    curve = list(zip(calibration.knots.tolist(), calibration.heights.tolist(), strict=True)) or None
    settings = msgspec.json.encode(
        _Settings(
            labels,
            isinstance(linear.table, SparseTable),
            features,
            policy.at_least_one,
            policy.threshold,
            sharpness,
            curve,
            origin,
            calibration.trust,
            calibration.usual,
        )
    )
    starts, entries, replacements = pack_alphabet(featurizer.lexicon.alphabet)
    weights = entries_of(linear.table, order)
    arrays: Arrays = {
        "weight_counts": np.diff(weights.offsets),
        "weight_labels": weights.terms,
        "weights": weights.values,
        "bias": linear.bias,
        "factors": weighting.factors[order],
        "sums": memory.moments[:, 0][order],
        "squares": memory.moments[:, 1][order],
        "dropped": np.frombuffer(sorted_list(memory.dropped), np.uint8),
        "words": np.frombuffer(terms.words, np.uint8),
        "pieces": np.frombuffer(terms.pieces, np.uint8),
        "phrases": terms.phrases,
        "unstemmed": np.frombuffer(stems.words, np.uint8),
        "stems": np.frombuffer(stems.stems, np.uint8),
        "alphabet_starts": starts,
        "alphabet_entries": entries,
        "alphabet_replacements": replacements,
    }
    typed = [np.ascontiguousarray(arrays[name], kind) for name, kind in _TYPES.items()]
    packed = dict(zip(_TYPES, map_in_order(pack, typed, threads=None), strict=True))
    header = _Header(FORMAT, _checksum(settings, packed), msgspec.Raw(settings))
    # One key, because safetensors orders several differently on each run.
    metadata = {"dragpush": msgspec.json.encode(header).decode()}
    return safetensors.numpy.save(packed, metadata)


def read_model(path: Path) -> Contents:
    with path.open("rb") as stream:
        return model_from(stream, str(path))


def model_from(stream: BinaryIO, name: str) -> Contents:
    try:
        if not is_model(start := stream.read(_SIGNATURE_BYTES)):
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
        settings = msgspec.json.decode(header.settings, type=_Settings)
        if header.format == 1:
            _upgrade_format_1(settings, packed)
        return _assemble(settings, {name: packed[name] for name in _TYPES})
    except DragpushError:
        raise
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise DragpushError(
            f"{name} is damaged, or is not a dragpush model. Check the name, or train it again."
        ) from error


def is_model(start: bytes) -> bool:
    """Whether a file that starts with these bytes claims to be one."""
    return bool(_SIGNATURE.match(start))


def _upgrade_format_1(settings: _Settings, packed: Arrays) -> None:
    """It kept no stems, and its precision only at a few levels of confidence."""
    packed["unstemmed"] = packed["stems"] = pack(np.zeros(0, np.uint8))
    levels = settings.origin.estimate.coverage if settings.origin.estimate else []
    precisions = [(level.confidence, level.correct) for level in levels]
    settings.origin = msgspec.structs.replace(settings.origin, precisions=precisions)


def _checksum(settings: bytes | msgspec.Raw, arrays: Arrays) -> str:
    digest = hashlib.sha256(settings)
    for name in sorted(arrays):
        digest.update(arrays[name].data)
    return digest.hexdigest()


def _assemble(settings: _Settings, packed: Arrays) -> Contents:
    """Kernels check no bounds, and anyone can compute a checksum, so trust no size or index."""

    def array(name: str) -> NDArray[Any]:
        values = unpack(packed[name], _TYPES[name])
        if (
            values.dtype.kind == "f"
            and not -1e12 < values.min(initial=0) <= values.max(initial=0) < 1e12
        ):
            raise ValueError(f"{name} is out of range")
        return values

    featurizer, learned = both(
        partial(_vectorizer, settings.features, array), partial(_learned, settings, array), None
    )
    linear, memory = learned
    if not len(featurizer) == linear.table.terms == len(memory.moments):
        raise ValueError("the terms do not match the weights")
    return Contents(settings.labels, featurizer, linear, _policy(settings), memory, settings.origin)


def _learned(settings: _Settings, array: _Unpacker) -> tuple[Linear, Usage]:
    return _linear(settings, array), _memory(array)


def _linear(settings: _Settings, array: _Unpacker) -> Linear:
    bias, offsets = array("bias"), np.append(0, np.cumsum(array("weight_counts"), dtype=np.int64))
    entries = Rows(offsets, array("weight_labels").astype(np.uint32), array("weights"))
    per_label = (settings.labels, set(settings.labels), settings.origin.support)
    if any(len(values) != len(bias) for values in per_label):
        raise ValueError("the labels do not match the bias")
    if not offsets[-1] == len(entries.terms) == len(entries.values):
        raise ValueError("the weights do not match their counts")
    if entries.terms.max(initial=0) >= len(bias):
        raise ValueError("a weight has no label")
    return Linear(table_from(entries, len(bias), settings.sparse), bias)


def _memory(array: _Unpacker) -> Usage:
    moments = np.column_stack([array("sums"), array("squares")])
    if moments.min(initial=0) < 0:
        raise ValueError("a sum is negative")
    return Usage(moments, array("dropped").tobytes())


def _vectorizer(features: _Features, array: _Unpacker) -> Featurizer:
    alphabet = unpack_alphabet(
        array("alphabet_starts"), array("alphabet_entries"), array("alphabet_replacements")
    )
    words, pieces, factors = array("words").tobytes(), array("pieces").tobytes(), array("factors")
    terms = Terms(words, pieces, array("phrases"), features.piece_style)
    first_piece, first_phrase = terms.bounds
    stemming = None
    if (rules := features.stemming) and rules.kept:
        stems = Stems(array("unstemmed").tobytes(), array("stems").tobytes(), words)
        if stems.words.count(b" ") != stems.stems.count(b" "):
            raise ValueError("the stems do not match their words")
        stop_words = frozenset(rules.stop_words)
        stemming = Stemming(rules.language, rules.drops_numbers, stop_words, stems, learns=False)
    elif rules:
        stemming = stemming_for(rules.language, rules.drops_numbers, rules.stop_words)
    if not first_phrase or not within(terms.phrases, first_piece).all():
        raise ValueError("a phrase has a word that is not listed")
    if factors.min(initial=1) <= 1e-6:
        raise ValueError("a factor is not positive")
    weighting = Weighting(
        factors,
        features.sublinear_tf,
        first_piece,
        first_phrase,
        features.piece_length,
        features.unknown,
    )
    return Featurizer(alphabet, stemming, terms, weighting)


def _policy(settings: _Settings) -> Policy:
    if not settings.curve and settings.sharpness is None:
        raise ValueError("there is no calibration")
    knots, heights = np.array(sorted(settings.curve or []), np.float64).reshape(-1, 2).T.copy()
    calibration = Calibration(
        settings.sharpness or 0.0, settings.trust, knots, heights, Usual(*settings.usual)
    )
    priors = np.array(settings.origin.support, np.float64) / max(settings.origin.documents, 1)
    return Policy(
        bool(settings.curve), settings.at_least_one, calibration, priors, settings.threshold
    )
