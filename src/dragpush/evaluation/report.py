"""An evaluation as one self-contained HTML page."""

from collections import Counter
from importlib.resources import files
from itertools import pairwise, product
from typing import Any, NamedTuple

import jinja2
import numpy as np

from dragpush.jit.arrays import Flags
from dragpush.metrics import Evaluated, ScoredBatch, best_probabilities, bin_of
from dragpush.model import Model
from dragpush.sparse.id_lists import IdLists

_MOST_IN_MATRIX, _MOST_PAIRS, _MOST_MISTAKES, _LONGEST_QUOTE = 100, 10, 25, 1500
_BINS = 10_000  # of probabilities: as fine as predict shows them


class _Mistake(NamedTuple):
    probability: float
    row: int
    text: str
    given: int
    right: list[int]


class Report:
    """Watches a model being evaluated, and keeps what the page shows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._confusions: Counter[tuple[int, int]] = Counter()
        self._mistakes: list[_Mistake] = []
        # For each bin: labels given, those that are right, their probabilities, and best labels.
        self._by_bin = np.zeros((4, _BINS))

    def add(self, batch: ScoredBatch) -> None:
        """Count a batch's confusions and confidences, and keep its surest mistakes."""
        answers = batch.answers
        hits, bins = answers.labels.found_in(batch.truth), bin_of(answers.probabilities, _BINS)
        self._confusions += _confusions(batch.truth, answers.labels)
        self._by_bin += [
            *(np.bincount(bins, each, _BINS) for each in (None, hits, answers.probabilities)),
            np.bincount(bin_of(best_probabilities(answers), _BINS), minlength=_BINS),
        ]
        self._mistakes += _surest_mistakes(batch, hits)
        self._mistakes.sort(key=lambda mistake: -mistake.probability)
        del self._mistakes[_MOST_MISTAKES:]

    def page(self, evaluated: Evaluated, title: str) -> str:
        """The HTML of the report, once every batch has been added."""
        (names, result), confusions = evaluated, self._confusions
        errors = Counter({pair: n for pair, n in sorted(confusions.items()) if pair[0] != pair[1]})
        mistakes = []
        for _, row, text, given, right in self._mistakes:
            explanation = self._model.explain(text, names[given])
            quote = _opening(explanation.highlights())
            mistakes.append((row, [names[k] for k in right], explanation, quote))

        template = (files(__package__) / "report.html").read_text("utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["percent"] = "{:.1%}".format
        return environment.from_string(template).render(
            title=title,
            multilabel=self._model.multilabel,
            result=result,
            by_f1=sorted(result.labels.items(), key=lambda pair: pair[1].f1),
            names=names,
            order=_matrix_order(errors, sorted({k for pair in confusions for k in pair})),
            confusions=confusions,
            support=[result.labels[name].support if name in result.labels else 0 for name in names],
            pairs=errors.most_common(_MOST_PAIRS),
            mistakes=mistakes,
            **self._curves(result.documents),
        )

    def _curves(self, documents: int) -> dict[str, Any]:
        tenths = self._by_bin.reshape(4, 10, -1).sum(axis=2).T
        calibration = [(total / n, right / n, int(n)) for n, right, total, _ in tenths if n]
        # From each bin up, at the bins where another fiftieth of the labels drops out.
        given, right, _, answered = self._by_bin[:, ::-1].cumsum(axis=1)
        levels = np.unique(np.searchsorted(given, given[-1] * np.linspace(0.02, 1, 50)))[::-1]
        coverage = [(answered[b] / documents, right[b] / given[b]) for b in levels if given[b]]
        return {"calibration": calibration, "coverage": coverage}


def _surest_mistakes(batch: ScoredBatch, hits: Flags) -> list[_Mistake]:
    """At most one for each document: labels come best first, so that is its first wrong one."""
    labels, probabilities, _ = batch.answers
    owners, wrong = labels.owners, np.flatnonzero(~hits)
    wrong = wrong[np.unique(owners[wrong], return_index=True)[1]]
    wrong = wrong[np.argsort(-probabilities[wrong], kind="stable")[:_MOST_MISTAKES]]
    return [
        _Mistake(
            probabilities[place],
            batch.numbers[owners[place]],
            text,
            labels.ids[place],
            batch.truth.take(owners[place : place + 1]).ids.tolist(),
        )
        for place, text in zip(wrong, batch.texts.take(owners[wrong]).strings(), strict=True)
    ]


def _confusions(truth: IdLists, given: IdLists) -> Counter[tuple[int, int]]:
    """(true, given) pairs. Each label missed goes with each one wrongly given."""
    counts: Counter[tuple[int, int]] = Counter()
    sets = (
        [set(each.ids[a:b].tolist()) for a, b in pairwise(each.offsets)] for each in (truth, given)
    )
    for true, got in zip(*sets, strict=True):
        counts.update((label, label) for label in true & got)
        counts.update(product(true - got, got - true))
    return counts


def _matrix_order(errors: Counter[tuple[int, int]], labels: list[int]) -> list[int]:
    """Labels that are mixed up stand together, so that errors gather near the diagonal."""
    groups = {label: [label] for label in labels}
    for (true, given), _ in errors.most_common():
        if groups[true] is not groups[given] and len(groups[true]) + len(groups[given]) <= 8:
            groups[true].extend(groups[given])
            groups.update(dict.fromkeys(groups[true], groups[true]))
    worst_first = [*(true for (true, _), _ in errors.most_common()), *labels]
    return list(dict.fromkeys(k for label in worst_first for k in groups[label]))[:_MOST_IN_MATRIX]


def _opening(stretches: list[tuple[str, float]]) -> list[tuple[str, float]]:
    kept, room = [], _LONGEST_QUOTE
    for text, weight in stretches:
        kept.append((text[:room] + " …" * (len(text) > room), weight))
        if (room := room - len(text)) < 0:
            break
    return kept
