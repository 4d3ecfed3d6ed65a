"""Whether new texts differ clearly from the held-out ones: in their words, or in their labels.

Confidence cannot tell, since it may rise on text from another subject.
"""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Annotated, Any

import msgspec
import numpy as np

from dragpush.errors import listed
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import Label
from dragpush.jit.arrays import Floats, Ids, Integers

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]

_UNFAMILIAR_SHARE = 0.1  # of the held-out texts
_OF_THE_MEDIAN = 0.9  # at most, for texts that hardly vary, such as those of a template
_FEWEST_TEXTS = 20
_STANDARD_ERRORS, _MARGIN = 3.0, 0.05  # by which a share must have grown, one on top of the other


class Traffic(msgspec.Struct, frozen=True):
    """What some texts were like."""

    texts: Count = 0
    unfamiliar: Count = 0
    labels: list[Count] = []  # how often each was given

    def __add__(self, other: "Traffic") -> "Traffic":
        labels = list(map(sum, zip_longest(self.labels, other.labels, fillvalue=0)))
        return Traffic(self.texts + other.texts, self.unfamiliar + other.unfamiliar, labels)


@dataclass(frozen=True)
class Growth:
    """A label's share of all the labels given."""

    label: Label
    share: float
    usual: float


@dataclass(frozen=True)
class Drift:
    """How some texts compare with the held-out ones."""

    texts: int
    unfamiliar: float  # their share
    usually_unfamiliar: float
    in_words: bool  # whether clearly more are unfamiliar
    in_labels: list[Growth]  # the labels that are given clearly more often, the most grown first
    detected: bool  # either of those

    def __str__(self) -> str:
        grown = (f"{g.label} ({g.share:.0%}, was {g.usual:.0%})" for g in self.in_labels)
        words = (
            f"{self.unfamiliar:.0%} of these texts have unfamiliar wording, against "
            f"{self.usually_unfamiliar:.0%} of those held out in training."
        )
        labels = f"Given more often than in training: {listed(grown, 3, longest=90)}."
        if self.detected:
            return " ".join(["Drift:", *[words] * self.in_words, *[labels] * bool(self.in_labels)])
        if self.texts < _FEWEST_TEXTS:
            return f"It takes {_FEWEST_TEXTS} texts to tell drift."
        return "No drift: the wording and the labels' shares are much as in training."


class Baseline(msgspec.Struct, frozen=True):
    """The held-out texts. It leaves out labels that were added since, which come last."""

    familiar: float  # a text with no more support than this is unfamiliar
    held_out: Traffic

    def traffic(self, labels: Ids, support: Floats) -> Traffic:
        """From all the labels that some texts were given, and each text's support."""
        unfamiliar = int(np.count_nonzero(support <= self.familiar))
        return Traffic(len(support), unfamiliar, np.bincount(labels).tolist())

    def drift(self, new: Traffic, names: list[Label]) -> Drift:
        """Compare new traffic with the held-out texts."""
        old, is_enough = self.held_out, new.texts >= _FEWEST_TEXTS
        *unfamiliar, excess = _growth(new.unfamiliar, new.texts, old.unfamiliar, old.texts)
        in_words = bool(is_enough and excess > _MARGIN)

        before = np.array(old.labels, np.float64)
        now = np.pad(new.labels, (0, len(before)))[: len(before)]
        shares, usual, excess = _growth(now, now.sum(), before, before.sum())
        grown = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
        is_clear = now.sum() >= _FEWEST_TEXTS and is_enough and excess[grown].sum() > _MARGIN
        in_labels = [Growth(names[k], float(shares[k]), float(usual[k])) for k in grown if is_clear]
        share, usually = map(float, unfamiliar)
        return Drift(new.texts, share, usually, in_words, in_labels, in_words or bool(in_labels))

    def merged(self, places: Integers) -> "Baseline":
        """The baseline once each label has gone to its new place."""
        counts = self.held_out.labels
        labels = np.bincount(places[: len(counts)], counts).astype(np.int64).tolist()
        return Baseline(self.familiar, msgspec.structs.replace(self.held_out, labels=labels))


def baseline_of(labels: Ids, support: Floats, names: int) -> Baseline | None:
    """From the labels that the held-out texts were given, and their support; None without any."""
    if not len(support):
        return None
    low, median = np.sort(support)[[int(_UNFAMILIAR_SHARE * len(support)), len(support) // 2]]
    empty = Baseline(float(min(low, _OF_THE_MEDIAN * median)), Traffic(labels=[0] * names))
    return Baseline(empty.familiar, empty.held_out + empty.traffic(labels, support))


def without_blanks(support: Floats, texts: Documents) -> Floats:
    """The support of those texts that have any text. Training leaves the others out too."""
    return (
        support if np.count_nonzero(support) == len(support) else support[~as_texts(texts).blank()]
    )


def _growth(part: Any, whole: Any, old_part: Any, old_whole: Any) -> tuple[Any, Any, Any]:
    """A share, the old one, and by how much more it has grown than chance would explain."""
    whole, old_whole = max(whole, 1), max(old_whole, 1)
    new, old, both = part / whole, old_part / old_whole, (part + old_part) / (whole + old_whole)
    # The usual, pooled variance is too small for a rare label, and the other for a share near 1.
    pooled = both * (1 - both) * (1 / whole + 1 / old_whole)
    variance = np.maximum(pooled, new * (1 - new) / whole + old * (1 - old) / old_whole)
    return new, old, new - old - _STANDARD_ERRORS * np.sqrt(variance)
