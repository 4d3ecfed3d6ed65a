"""The training options, declared once. `train()`, the command line and the docs read them here."""

import os
import re
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from dragpush.errors import DragpushError

if TYPE_CHECKING:
    from dragpush.execution.budget import Budget

DEFAULT_COST = 1.0

Method = Literal["exact", "centroid", "dragpushing", "lmdp", "generalized-centroid", "tangent"]
Rotation = Literal["projection", "alternating"]
Features = Literal["auto", "words", "paper"]


@dataclass(kw_only=True, eq=False, repr=False)
class OptionFields:
    """The options as given. scikit-learn's classes take these, and check them only in `fit`."""

    method: Method = "exact"
    """The learner."""
    features: Features = "auto"
    """Words with their pairs and pieces; plain words; or the papers' stems and TF-IDF."""
    encoder: str | None = None
    """A pretrained encoder for meaning: english, a Hugging Face name, or a folder (ONNX)."""
    multilabel: bool | None = None
    """Give a yes or no for each label. By default, do so if documents have lists of labels."""
    language: str | None = None
    """Stem words and drop stop words in this language (the papers' features assume english)."""
    sublinear_tf: bool = True
    """Count a term that a text repeats as 1 + ln(tf), not tf."""
    min_df: int = 1
    """Keep only terms that occur in at least this many documents."""
    max_features: int | None = None
    """Keep only this many terms, those with the most information gain."""
    max_size: int | str | None = None
    """The largest model file, in bytes or as in 1MB. The least useful terms are left out."""
    memory: int | str | None = None
    """The memory to train in, as in 4GB; by default half of all. More text is spilled to disk."""
    holdout: float = 0.1
    """The share held out to estimate quality and calibrate confidence; 0 skips both."""
    passes: int | None = None
    """The most passes over the training documents. Each method has its own default."""
    cost: float | None = None
    """C, the cost of a margin error. By default 1; less for short texts or noisy labels (exact)."""
    error_weight: float = 1.0
    """How far a misclassified document drags and pushes (dragpushing, lmdp)."""
    margin_weight: float = 1.0
    """How far a document with too small a margin drags and pushes (lmdp)."""
    min_margin: float = 0.08
    """The margin that each training document should reach (lmdp)."""
    rotation: Rotation = "projection"
    """How a plane turns: towards both kinds of error at once, or by turns (tangent)."""
    seed: int = 0
    """Seeds the order in which documents are visited."""
    threads: int | None = None
    """How many cores to use; by default all, within any CPU quota. It never changes a result."""


@dataclass(kw_only=True)
class Options(OptionFields):
    """The training options, checked and converted to plain values."""

    def __post_init__(self) -> None:
        _check_fields(self)

    @property
    def budget(self) -> "Budget":
        """How training divides `memory`."""
        from dragpush.execution.budget import Budget  # --help does without it

        return Budget.of(cast(int | None, self.memory))

    def with_cost_times(self, factor: float) -> "Options":
        """A copy with the cost multiplied by `factor`, up to the largest allowed."""
        return replace(self, cost=min((self.cost or DEFAULT_COST) * factor, _RANGES["cost"][1]))

    def passes_or(self, default: int) -> int:
        """`passes` if it was given, and otherwise the method's default."""
        return default if self.passes is None else self.passes


@dataclass(kw_only=True)
class Feedback:
    """Rocchio's Q' = κ·Q + λ·centroid(relevant) − μ·centroid(irrelevant)."""

    kappa: float = 1.0
    """The weight of the query."""
    lambda_: float = 0.75
    """The weight of the relevant rows."""
    mu: float = 0.15
    """The weight against the irrelevant rows."""
    pseudo: int = 0
    """Take this many of the query's first results as relevant."""
    terms: int = 300
    """The most terms that feedback adds."""

    def __post_init__(self) -> None:
        _check_fields(self)


@dataclass(kw_only=True)
class Reading:
    """How to read a file whose format is not detected correctly."""

    encoding: str | None = None
    """The text's encoding, such as utf-8 or cp1252."""
    separator: str | None = None
    """The character between cells, or "tab"."""
    header: bool | None = None
    """Whether the first row names the columns."""
    sheet: str | None = None
    """The sheet of a workbook."""
    quote: str | None = None
    """The character around a cell that holds the separator."""
    missing: str | None = None
    """A label that stands for "not labelled", such as 999."""
    literal_labels: bool = False
    """Keep -1 and the like, scores, and numbers that the file has names for, as labels."""
    skip_bad_rows: bool = False
    """Count a broken or overlong row and go on, instead of stopping."""

    def __post_init__(self) -> None:
        if self.quote not in (None, '"', "'"):
            raise DragpushError(f"--quote takes \" or ', not {self.quote}.")
        self.separator = "\t" if self.separator in ("tab", "\\t") else self.separator
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise DragpushError(
                f'--separator takes one character or "tab", not "{self.separator}".'
            )


def _check_fields(options: Options | Feedback) -> None:
    for field in fields(options):
        value = getattr(options, field.name)
        if value is not None or field.default is not None:
            setattr(options, field.name, checked(field.name, value))


_CHOICES = {
    "rotation": get_args(Rotation),
    "multilabel": (True, False),
    "method": get_args(Method),
    "features": get_args(Features),
    "sublinear_tf": (True, False),
}
_LEAST_WHOLE = dict.fromkeys(
    ("min_df", "max_features", "threads", "k", "top", "count"), 1
) | dict.fromkeys(("passes", "seed", "pseudo", "terms"), 0)
_RANGES = {
    "holdout": (0, 0.5),
    "cost": (0.0001, 1e6),
    "min_confidence": (0, 1),
    "precision": (0, 1),
}


def checked(name: str, value: Any) -> Any:
    """An option's value as a plain Python one, or an error that says what is allowed."""
    if name in _CHOICES:
        if value in _CHOICES[name]:
            return _CHOICES[name][_CHOICES[name].index(value)]
        allowed = f"one of {', '.join(map(str, _CHOICES[name]))}"
    elif name in _LEAST_WHOLE:
        if isinstance(value, Integral) and int(value) >= _LEAST_WHOLE[name]:
            return int(value)
        allowed = f"a whole number, {_LEAST_WHOLE[name]} or more"
    elif name in ("max_size", "memory"):
        if (size := _bytes_in(value)) and size >= 1000:  # or a unit was forgotten
            return size
        allowed = "a number of bytes, 1,000 or more, or a size such as 500kB, 20MB or 4GB"
    elif name == "encoder":
        if isinstance(value, str | os.PathLike) and os.fspath(value).strip():
            return os.fspath(value)
        allowed = "english, the name of a model on Hugging Face, or a folder"
    elif name == "language":
        if isinstance(value, str):
            return value.lower()
        allowed = "a name such as german"
    else:
        least, most = _RANGES.get(name, (0, 1e6))  # which keeps every sum far inside float32
        if isinstance(value, Real) and least <= float(value) <= most:
            return float(value)
        allowed = f"a number from {least:.10g} to {most:,.10g}"
    raise DragpushError(f"{name} must be {allowed}, not {value!r}.")


def checked_threads(threads: Any) -> int | None:
    """A number of threads, or None for all."""
    return None if threads is None else checked("threads", threads)


def _bytes_in(size: object) -> int | None:
    found = re.fullmatch(r"(\d{1,20}(?:\.\d*)?) *(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not found:
        return None
    number, prefix, binary = found.groups(" ")
    return int(float(number) * (1024 if binary == "i" else 1000) ** " kmgt".index(prefix))


def options_from(given: dict[str, Any]) -> Options:
    """Options from keyword arguments. An unknown name raises a TypeError that suggests one."""
    names = [field.name for field in fields(Options)]
    for name in given.keys() - names:
        close = get_close_matches(name, names, n=1)
        cure = f"Did you mean {close[0]}?" if close else f"The options are: {', '.join(names)}."
        raise TypeError(f"There is no option {name}. {cure}")
    return Options(**given)
