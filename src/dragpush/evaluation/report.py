"""An evaluation as one self-contained HTML page."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise, product
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from dragpush.jit.arrays import Flags
from dragpush.metrics import Coverage, Evaluated, ScoredBatch, best_probabilities, bin_of
from dragpush.model import Model
from dragpush.sparse.id_lists import IdLists

_MOST_IN_MATRIX, _MOST_PAIRS, _MOST_QUOTED, _LONGEST_QUOTE = 100, 15, 25, 1500
_BINS = 1000  # of probabilities
_TARGETS = 0.8, 0.9, 0.95, 0.98, 0.99
_FEWEST_ANSWERS = 20  # that can show a target to be met
_NO_LABEL = -1  # its name comes after the others


class _Mistake(NamedTuple):
    probability: float
    row: int
    text: str
    wrong: int  # the likeliest of the wrong labels
    given: list[int]
    truth: list[int]


class _Unanswered(NamedTuple):
    row: int
    opening: str
    truth: list[int]
    is_known: bool  # whether it has a word that the model knows


class Report:
    """Watches a model being evaluated, and keeps what the page shows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._confusions: Counter[tuple[int, int]] = Counter()
        self._mistakes: list[_Mistake] = []
        self._unanswered: list[_Unanswered] = []
        # For each bin: labels given, those that are right, their probabilities, and best labels.
        self._by_bin = np.zeros((4, _BINS))

    def add(self, batch: ScoredBatch) -> None:
        """Count a batch's confusions and confidences, and keep the texts that will be quoted."""
        answers = batch.answers
        hits, bins = answers.labels.found_in(batch.truth), bin_of(answers.probabilities, _BINS)
        self._confusions += _confusions(batch.truth, answers.labels)
        self._by_bin += [
            *(np.bincount(bins, each, _BINS) for each in (None, hits, answers.probabilities)),
            np.bincount(bin_of(best_probabilities(answers), _BINS), minlength=_BINS),
        ]
        self._mistakes += _surest_mistakes(batch, hits)
        self._mistakes.sort(key=lambda mistake: -mistake.probability)
        del self._mistakes[_MOST_QUOTED:]
        self._unanswered += _first_unanswered(batch, _MOST_QUOTED - len(self._unanswered))

    def page(
        self,
        evaluated: Evaluated,
        title: str,
        locate: Callable[[int], tuple[str, int]],
        changes: dict[str, Any] | None = None,
        old_name: str = "",
    ) -> str:
        """The HTML, once every batch has been added. `locate` tells a row's file and its number
        there, and `changes` are those since the old model."""
        result, names = evaluated.evaluation, [*evaluated.names, "(no label)"]
        errors = Counter({k: n for k, n in sorted(self._confusions.items()) if k[0] != k[1]})
        mistakes = [
            (each, _opening(self._model.explain(each.text, names[each.wrong]).highlights()))
            for each in self._mistakes
        ]
        return _template().render(
            title=title,
            multilabel=self._model.multilabel,
            result=result,
            skipped=evaluated.rows - result.documents,
            locate=locate,
            changes=changes,
            old_name=old_name,
            by_f1=sorted(result.labels.items(), key=lambda pair: pair[1].f1),
            names=names,
            support=[result.labels[name].support if name in result.labels else 0 for name in names],
            pairs=errors.most_common(_MOST_PAIRS),
            mistakes=mistakes,
            unanswered=self._unanswered,
            most_quoted=_MOST_QUOTED,
            **self._matrix(errors),
            **self._curves(result.documents),
        )

    def _matrix(self, errors: Counter[tuple[int, int]]) -> dict[str, Any]:
        mix_ups = Counter({pair: n for pair, n in errors.items() if _NO_LABEL not in pair})
        used = {label for pair in self._confusions for label in pair} - {_NO_LABEL}
        order = _matrix_order(mix_ups, sorted(used))
        rows, columns = (
            order + [_NO_LABEL] * any(pair[side] == _NO_LABEL for pair in errors) for side in (0, 1)
        )
        return {
            "confusions": self._confusions,
            "rows": rows,
            "columns": columns,
            "shown": len(order),
        }

    def _curves(self, documents: int) -> dict[str, Any]:
        tenths = self._by_bin.reshape(4, 10, -1).sum(axis=2).T
        calibration = [(total / n, right / n, int(n)) for n, right, total, _ in tenths if n]
        given, right, _, answered = self._by_bin[:, ::-1].cumsum(axis=1)[:, ::-1]  # from a bin up
        levels = [
            Coverage(start / _BINS, answered[start] / documents, right[start] / given[start])
            for start in np.flatnonzero(given >= min(_FEWEST_ANSWERS, max(given[0], 1)))
        ]
        shown = levels if given[0] >= _FEWEST_ANSWERS else []
        targets = {t: next((each for each in shown if each.correct >= t), None) for t in _TARGETS}
        coverage = {each.sorted: each for each in levels}.values()
        return {"calibration": calibration, "coverage": coverage, "targets": targets}


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dragpush", "pages"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format, "label": _label}
    return environment.get_template("report.html")


def _label(name: object) -> Markup:
    """It keeps its direction to itself, and may wrap after an underscore."""
    return Markup("<bdi>{}</bdi>").format(Markup("_<wbr>").join(str(name).split("_")))


def _surest_mistakes(batch: ScoredBatch, hits: Flags) -> list[_Mistake]:
    """At most one for each document: labels come best first, so that is its first wrong one."""
    labels, probabilities = batch.answers[:2]
    owners, wrong = labels.owners, np.flatnonzero(~hits)
    wrong = wrong[np.unique(owners[wrong], return_index=True)[1]]
    wrong = wrong[np.argsort(-probabilities[wrong], kind="stable")[:_MOST_QUOTED]]
    rows = owners[wrong]
    texts, given, truth = batch.texts.take(rows), labels.take(rows), batch.truth.take(rows)
    fields = probabilities[wrong], batch.numbers[rows], texts.strings(), labels.ids[wrong]
    return list(map(_Mistake, *fields, _lists(given), _lists(truth)))


def _first_unanswered(batch: ScoredBatch, most: int) -> list[_Unanswered]:
    rows = np.flatnonzero((batch.answers.labels.sizes == 0) & (batch.truth.sizes > 0))[:most]
    openings = [_opening([(text, 0.0)])[0][0] for text in batch.texts.take(rows).strings()]
    truth, is_known = _lists(batch.truth.take(rows)), ~np.isnan(batch.answers.confidence[rows])
    return list(map(_Unanswered, batch.numbers[rows], openings, truth, is_known))


def _lists(labels: IdLists) -> list[list[int]]:
    ids = labels.ids.tolist()
    return [ids[start:stop] for start, stop in pairwise(labels.offsets.tolist())]


def _confusions(truth: IdLists, given: IdLists) -> Counter[tuple[int, int]]:
    """(true, given) pairs. Each label missed goes with each one wrongly given."""
    pairs: list[tuple[int, int]] = []
    for true, got in zip(map(set, _lists(truth)), map(set, _lists(given)), strict=True):
        pairs += [(label, label) for label in true & got]
        if true != got:
            pairs += product((true or {_NO_LABEL}) - got, (got or {_NO_LABEL}) - true)
    return Counter(pairs)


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
