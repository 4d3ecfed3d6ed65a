"""An evaluation as one self-contained HTML page."""

from collections import Counter
from importlib.resources import files
from itertools import pairwise, product
from typing import Any

import jinja2
import numpy as np

from dragpush.decision.answers import Answers
from dragpush.inputs.labels import Encoded, match_labels, usable_rows
from dragpush.inputs.texts import Texts
from dragpush.metrics import evaluate_answers
from dragpush.model import Model
from dragpush.runtime.arrays import Flags
from dragpush.runtime.errors import silenced
from dragpush.runtime.id_lists import IdLists

_MOST_IN_MATRIX, _MOST_PAIRS, _MOST_MISTAKES, _LONGEST_QUOTE = 100, 10, 25, 1500


def report(model: Model, texts: Texts, labels: Encoded, title: str, threads: int | None) -> str:
    with silenced():
        rows = usable_rows(labels, model.multilabel)
    names, truth, _ = match_labels(labels.take(rows), model.labels)
    answers = model.answers(texts, threads).take(rows)
    hits, confusions = answers.labels.found_in(truth), _confusions(truth, answers.labels)
    errors = Counter({pair: count for pair, count in confusions.items() if pair[0] != pair[1]})

    mistakes, seen = [], set[int]()
    wrong = np.flatnonzero(~hits)
    for place in wrong[np.argsort(-answers.probabilities[wrong], kind="stable")][
        : 4 * _MOST_MISTAKES
    ]:
        document = int(np.searchsorted(answers.labels.offsets, place, "right")) - 1
        if document not in seen and len(seen) < _MOST_MISTAKES:
            seen.add(document)
            (text,) = texts.take(rows[document : document + 1]).strings()
            explanation = model.explain(text, names[answers.labels.ids[place]])
            right = [names[k] for k in truth.take(np.array([document])).ids]
            mistakes.append(
                (rows[document] + 1, right, explanation, _opening(explanation.highlights()))
            )

    result = evaluate_answers(names, truth, answers)
    template = (files(__package__) / "report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = "{:.1%}".format
    return environment.from_string(template).render(
        title=title,
        multilabel=model.multilabel,
        result=result,
        by_f1=sorted(result.labels.items(), key=lambda pair: pair[1].f1),
        names=names,
        order=_matrix_order(errors, sorted({k for pair in confusions for k in pair})),
        confusions=confusions,
        support=np.bincount(truth.ids, minlength=len(names)).tolist(),
        pairs=errors.most_common(_MOST_PAIRS),
        mistakes=mistakes,
        **_curves(answers, hits),
    )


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


def _curves(answers: Answers, hits: Flags) -> dict[str, Any]:
    probabilities = answers.probabilities
    bins = np.minimum(probabilities * 10, 9).astype(np.int64)
    calibration = [
        (probabilities[bins == b].mean(), hits[bins == b].mean(), (bins == b).sum())
        for b in np.unique(bins)
    ]
    levels: list[float] = (
        np.unique(np.quantile(probabilities, np.linspace(0, 0.98, 50))).tolist()
        if len(hits)
        else []
    )
    coverage = [
        ((answers.split(level)[0].sizes > 0).mean(), hits[probabilities >= level].mean())
        for level in levels
    ]
    return {"calibration": calibration, "coverage": coverage}


def _opening(stretches: list[tuple[str, float]]) -> list[tuple[str, float]]:
    kept, room = [], _LONGEST_QUOTE
    for text, weight in stretches:
        kept.append((text[:room] + " …" * (len(text) > room), weight))
        if (room := room - len(text)) < 0:
            break
    return kept
