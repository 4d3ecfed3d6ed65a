"""The model file: safetensors with one JSON header. docs/model-file.md describes the format."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dragpush.features.alphabet import pack_alphabet, unpack_alphabet
from dragpush.features.stemming import stemming_for
from dragpush.features.vectorizer import Vectorizer
from dragpush.features.weighting import Weighting
from dragpush.files.atomic import replacing
from dragpush.inputs.labels import Label
from dragpush.runtime.errors import DragpushError
from dragpush.runtime.table import Linear, table_of

FORMAT = 1

Arrays = dict[str, NDArray[Any]]
_LAYOUT = {  # name: type and dimensions
    "weights": ("float32", 2),
    "bias": ("float32", 1),
    "idf": ("float32", 1),
    "terms": ("uint8", 1),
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
    columns: Columns = Columns()


class Contents(NamedTuple):
    labels: list[Label]
    multilabel: bool
    vectorizer: Vectorizer
    linear: Linear
    origin: Origin


class _Stemming(msgspec.Struct):
    language: str
    drops_numbers: bool
    stop_words: list[str]


class _Settings(msgspec.Struct):
    labels: list[Label]
    multilabel: bool
    stemming: _Stemming | None
    sublinear_tf: bool
    origin: Origin


class _Header(msgspec.Struct):
    """Every format keeps `format` here, so that any release can tell a newer file."""

    format: int
    checksum: str = ""
    settings: msgspec.Raw = msgspec.Raw()


def write_model(contents: Contents, path: Path) -> None:
    labels, multilabel, vectorizer, linear, origin = contents
    stemming = None
    if vectorizer.stemming:
        language, stop_words, drops_numbers = vectorizer.stemming
        stemming = _Stemming(language, drops_numbers, sorted(stop_words))
    settings = msgspec.json.encode(
        _Settings(labels, multilabel, stemming, vectorizer.weighting.sublinear_tf, origin)
    )
    starts, entries, replacements = pack_alphabet(vectorizer.alphabet)
    arrays: Arrays = {
        "weights": linear.table.matrix,
        "bias": linear.bias,
        "idf": vectorizer.weighting.idf,
        "terms": np.frombuffer(vectorizer.terms, np.uint8),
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
        if (array.dtype.name, array.ndim) != _LAYOUT[name] or not np.isfinite(array).all():
            raise ValueError(f"{name} has the wrong type or values")
    terms, labels = arrays["weights"].shape
    per_label = (settings.labels, set(settings.labels), settings.origin.support, arrays["bias"])
    if labels < 1 or any(len(values) != labels for values in per_label):
        raise ValueError("the labels do not match the weights")
    if len(arrays["idf"]) != terms or not (arrays["idf"] > 0).all():
        raise ValueError("idf does not match the weights")

    alphabet = unpack_alphabet(
        arrays["alphabet_starts"], arrays["alphabet_entries"], arrays["alphabet_replacements"]
    )
    stemming = (
        stemming_for(*msgspec.structs.astuple(settings.stemming)) if settings.stemming else None
    )
    weighting = Weighting(arrays["idf"], settings.sublinear_tf)
    vectorizer = Vectorizer(alphabet, stemming, arrays["terms"].tobytes(), weighting)
    linear = Linear(table_of(arrays["weights"]), arrays["bias"])
    return Contents(settings.labels, settings.multilabel, vectorizer, linear, settings.origin)
