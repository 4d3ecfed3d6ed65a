"""The model file: safetensors with one JSON header. docs/model-file.md describes the format."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dragpush.decision.answers import Policy
from dragpush.decision.calibration import Calibration, Curve, Softmax
from dragpush.features.alphabet import pack_alphabet, unpack_alphabet
from dragpush.features.lexicon import Terms
from dragpush.features.memory import Memory
from dragpush.features.phrases import EDGE, words_of
from dragpush.features.stemming import stemming_for
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import Weighting
from dragpush.files.atomic import check_output, replacing
from dragpush.files.formats import FORMATS, extension_of
from dragpush.inputs.labels import Label
from dragpush.metrics import Estimate
from dragpush.runtime.errors import DragpushError
from dragpush.runtime.table import Linear, table_of

FORMAT = 1

_Size = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Arrays = dict[str, NDArray[Any]]
_LAYOUT = {  # name: type and dimensions
    "weights": ("float32", 2),
    "bias": ("float32", 1),
    "factors": ("float32", 1),
    "moments": ("float32", 2),
    "dropped": ("uint8", 1),
    "words": ("uint8", 1),
    "pieces": ("uint8", 1),
    "phrases": ("uint64", 1),
    "alphabet_starts": ("uint32", 1),
    "alphabet_entries": ("uint32", 1),
    "alphabet_replacements": ("uint32", 1),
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


class Contents(NamedTuple):
    labels: list[Label]
    vectorizer: Vectorizer
    linear: Linear
    policy: Policy
    memory: Memory
    origin: Origin


class _Stemming(msgspec.Struct):
    language: str
    drops_numbers: bool
    stop_words: list[str]


class _Features(msgspec.Struct):
    stemming: _Stemming | None
    sublinear_tf: bool
    piece_style: Literal[0, 1, 2]
    piece_length: _Size
    unknown: _Size


class _Settings(msgspec.Struct):
    labels: list[Label]
    features: _Features
    at_least_one: bool
    sharpness: _Size | None  # for one label per document,
    curve: list[tuple[float, _Share]] | None  # or for several
    origin: Origin


class _Header(msgspec.Struct):
    """Every format keeps `format` here, so that any release can tell a newer file."""

    format: int
    checksum: str = ""
    settings: msgspec.Raw = msgspec.Raw()


def check_model_output(path: Path, inputs: Iterable[Path]) -> None:
    if extension_of(path) in FORMATS:
        better = path.with_suffix(".dragpush")
        raise DragpushError(f"{path} is a name for data, not a model. Try -o {better}")
    check_output(path, inputs)


def write_model(contents: Contents, path: Path) -> None:
    labels, vectorizer, linear, policy, memory, origin = contents
    terms, weighting, calibration = vectorizer.terms, vectorizer.weighting, policy.calibration
    stemming = None
    if (rules := vectorizer.stemming) is not None:
        stemming = _Stemming(rules.language, rules.drops_numbers, sorted(rules.stop_words))
    style = cast(Literal[0, 1, 2], terms.piece_style)
    features = _Features(
        stemming, weighting.sublinear_tf, style, weighting.piece_length, weighting.unknown
    )
    sharpness = calibration.sharpness if isinstance(calibration, Softmax) else None
    curve = list(zip(*calibration, strict=True)) if isinstance(calibration, Curve) else None
    settings = msgspec.json.encode(
        _Settings(labels, features, policy.at_least_one, sharpness, curve, origin)
    )
    starts, entries, replacements = pack_alphabet(vectorizer.lexicon.alphabet)
    arrays: Arrays = {
        "weights": np.ascontiguousarray(linear.table.matrix),
        "bias": linear.bias,
        "factors": weighting.factors,
        "moments": memory.moments,
        "dropped": np.frombuffer(memory.dropped, np.uint8),
        "words": np.frombuffer(terms.words, np.uint8),
        "pieces": np.frombuffer(terms.pieces, np.uint8),
        "phrases": terms.phrases,
        "alphabet_starts": starts,
        "alphabet_entries": entries,
        "alphabet_replacements": replacements,
    }
    header = _Header(FORMAT, _checksum(settings, arrays), msgspec.Raw(settings))
    # One key, because safetensors orders several differently on each run.
    metadata = {"dragpush": msgspec.json.encode(header).decode()}
    with replacing(path) as stream:
        stream.write(safetensors.numpy.save(arrays, metadata))


def read_model(path: Path) -> Contents:
    path.open("rb").close()  # Python's errors name the file and the cause; safetensors' do not
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = msgspec.json.decode((file.metadata() or {})["dragpush"], type=_Header)
            if header.format > FORMAT:
                raise DragpushError(
                    f"{path} is in model format {header.format}, and this dragpush reads up to "
                    f"{FORMAT}. Upgrade dragpush."
                )
            arrays = {name: file.get_tensor(name) for name in _LAYOUT}
        if header.format != FORMAT or header.checksum != _checksum(header.settings, arrays):
            raise ValueError("wrong checksum")
        return _assemble(msgspec.json.decode(header.settings, type=_Settings), arrays)
    except DragpushError:
        raise
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        raise DragpushError(
            f"{path} is damaged, or is not a dragpush model. Check the name, or train it again."
        ) from error


def _checksum(settings: bytes | msgspec.Raw, arrays: Arrays) -> str:
    digest = hashlib.sha256(settings)
    for name in sorted(arrays):
        digest.update(arrays[name].data)
    return digest.hexdigest()


def _assemble(settings: _Settings, arrays: Arrays) -> Contents:
    """Kernels check no bounds, and anyone can compute a checksum, so trust no size or index."""
    for name, array in arrays.items():
        bounded = (
            array.dtype.kind != "f" or -1e12 < array.min(initial=0) <= array.max(initial=0) < 1e12
        )
        if (array.dtype.name, array.ndim) != _LAYOUT[name] or not bounded:
            raise ValueError(f"{name} has the wrong type or values")
    terms, labels = arrays["weights"].shape
    per_label = (settings.labels, set(settings.labels), settings.origin.support, arrays["bias"])
    if labels < 1 or any(len(values) != labels for values in per_label):
        raise ValueError("the labels do not match the weights")
    if len(arrays["factors"]) != terms or not (arrays["factors"] > 1e-6).all():
        raise ValueError("the factors do not match the weights")
    linear = Linear(table_of(arrays["weights"]), arrays["bias"])
    vectorizer = _vectorizer(settings.features, arrays)
    if arrays["moments"].shape != (terms, 2) or (arrays["moments"] < 0).any():
        raise ValueError("the moments do not match the weights")
    memory = Memory(arrays["moments"], arrays["dropped"].tobytes())
    return Contents(settings.labels, vectorizer, linear, _policy(settings), memory, settings.origin)


def _vectorizer(features: _Features, arrays: Arrays) -> Vectorizer:
    alphabet = unpack_alphabet(
        arrays["alphabet_starts"], arrays["alphabet_entries"], arrays["alphabet_replacements"]
    )
    rules = features.stemming
    stemming = (
        stemming_for(rules.language, rules.drops_numbers, rules.stop_words) if rules else None
    )
    words, pieces = arrays["words"].tobytes(), arrays["pieces"].tobytes()
    terms = Terms(words, pieces, arrays["phrases"], features.piece_style)
    first_piece, first_phrase = terms.bounds
    members = words_of(terms.phrases)
    if not first_piece or ((members >= first_piece) & (members != EDGE)).any():
        raise ValueError("a phrase has a word that is not listed")
    weighting = Weighting(
        arrays["factors"],
        features.sublinear_tf,
        first_piece,
        first_phrase,
        features.piece_length,
        features.unknown,
    )
    return Vectorizer(alphabet, stemming, terms, weighting)


def _policy(settings: _Settings) -> Policy:
    calibration: Calibration
    if settings.curve:
        calibration = Curve(*zip(*sorted(settings.curve), strict=True))
    elif settings.sharpness is not None:
        calibration = Softmax(settings.sharpness)
    else:
        raise ValueError("there is no calibration")
    priors = np.array(settings.origin.support, np.float64) / max(settings.origin.documents, 1)
    return Policy(bool(settings.curve), settings.at_least_one, calibration, priors)
