"""Whether new texts differ clearly from the held-out ones: in their words, or in their labels.

Confidence cannot tell, since it may rise on text from another subject.
"""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from dragpush.errors import listed
from dragpush.inputs.documents import Documents, as_texts
from dragpush.inputs.labels import Label
from dragpush.jit.arrays import Doubles, Floats, Ids, Integers

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]

_UNFAMILIAR_SHARE = 0.1  # of the held-out texts
_OF_THE_MEDIAN = 0.9  # at most, for texts that hardly vary, such as those of a template
_FEWEST_TEXTS = 20
_STANDARD_ERRORS, _MARGIN = 3.0, 0.05  # by which a share must have moved, one on top of the other


class Traffic(msgspec.Struct, frozen=True):
    """What some texts were like."""

    texts: Count = 0
    unfamiliar: Count = 0
    labels: list[Count] = []  # how often each was given

    def __add__(self, other: "Traffic") -> "Traffic":
        labels = list(map(sum, zip_longest(self.labels, other.labels, fillvalue=0)))
        return Traffic(self.texts + other.texts, self.unfamiliar + other.unfamiliar, labels)


@dataclass(frozen=True)
class Shift:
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
    in_words: bool | None  # whether clearly more are unfamiliar; None if the model may not see it
    in_labels: list[Shift]  # the labels whose shares have clearly moved, the furthest first
    detected: bool  # either of those

    def __str__(self) -> str:
        moved = (f"{s.label} ({s.share:.0%}, was {s.usual:.0%})" for s in self.in_labels)
        words = (
            f"{self.unfamiliar:.0%} of these texts have unfamiliar wording, against "
            f"{self.usually_unfamiliar:.0%} of those held out in training."
        )
        labels = f"The labels' shares have moved since training: {listed(moved, 3, longest=90)}."
        if self.detected:
            return " ".join(
                ["Drift:", *[words] * bool(self.in_words), *[labels] * bool(self.in_labels)]
            )
        if self.texts < _FEWEST_TEXTS:
            return f"It takes {_FEWEST_TEXTS} texts to tell drift."
        if self.in_words is None:
            return "No drift in the labels' shares. This model may not see a change of wording."
        return "No drift: the wording and the labels' shares are much as in training."


class Baseline(msgspec.Struct, frozen=True):
    """The held-out texts. It leaves out labels that were added since, which come last."""

    familiar: float  # a text with no more support than this is unfamiliar
    held_out: Traffic
    sees_unknown: bool  # whether unknown words lower a text's support

    def traffic(self, labels: Ids, support: Floats) -> Traffic:
        """From all the labels that some texts were given, and each text's support."""
        unfamiliar = int(np.count_nonzero(support <= self.familiar))
        return Traffic(len(support), unfamiliar, np.bincount(labels).tolist())

    def drift(self, new: Traffic, names: list[Label]) -> Drift:
        """Compare new traffic with the held-out texts."""
        old, is_enough = self.held_out, new.texts >= _FEWEST_TEXTS
        share, usually, excess = _change(new.unfamiliar, new.texts, old.unfamiliar, old.texts)
        in_words = True if is_enough and excess > _MARGIN else False if self.sees_unknown else None

        before = np.array(old.labels, np.float64)
        now = np.pad(new.labels, (0, len(before)))[: len(before)]
        shares, usual, excess = _change(now, now.sum(), before, before.sum())
        moved = np.argsort(-np.abs(excess), kind="stable")[: np.count_nonzero(excess)]
        is_clear = max(excess.clip(0).sum(), -excess.clip(max=0).sum()) > _MARGIN
        is_clear &= is_enough and now.sum() >= _FEWEST_TEXTS
        in_labels = [Shift(names[k], float(shares[k]), float(usual[k])) for k in moved if is_clear]
        return Drift(new.texts, share, usually, in_words, in_labels, bool(in_words or in_labels))

    def merged(self, places: Integers) -> "Baseline":
        """The baseline once each label has gone to its new place."""
        counts = self.held_out.labels
        labels = np.bincount(places[: len(counts)], counts).astype(np.int64).tolist()
        return replace(self, held_out=replace(self.held_out, labels=labels))


def baseline_of(labels: Doubles, support: Floats, sees_unknown: bool) -> Baseline:
    """From how often each label was given to the held-out texts, and each text's support."""
    low, median = np.sort(support)[[int(_UNFAMILIAR_SHARE * len(support)), len(support) // 2]]
    familiar = float(min(low, _OF_THE_MEDIAN * median))
    unfamiliar, counts = int(np.count_nonzero(support <= familiar)), labels.round().astype(np.int64)
    return Baseline(familiar, Traffic(len(support), unfamiliar, counts.tolist()), sees_unknown)


def without_blanks(support: Floats, texts: Documents) -> Floats:
    """The support of those texts that have any text. Training leaves the others out too."""
    return (
        support if np.count_nonzero(support) == len(support) else support[~as_texts(texts).blank()]
    )


def _change(part: Any, whole: Any, old_part: Any, old_whole: Any) -> tuple[Any, Any, Any]:
    """A share, the old one, and the part of their difference that chance would not explain."""
    whole, old_whole = max(whole, 1), max(old_whole, 1)
    new, old, both = part / whole, old_part / old_whole, (part + old_part) / (whole + old_whole)
    # The usual, pooled variance is too small for a rare label, and the other for a share near 1.
    pooled = both * (1 - both) * (1 / whole + 1 / old_whole)
    variance = np.maximum(pooled, new * (1 - new) / whole + old * (1 - old) / old_whole)
    chance = _STANDARD_ERRORS * np.sqrt(variance)
    return new, old, new - old - np.clip(new - old, -chance, chance)
