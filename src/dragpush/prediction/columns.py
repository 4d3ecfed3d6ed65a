"""The columns that `predict` adds to a user's rows."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, answer, choose, probabilities_of, spell_out
from dragpush.decision.drift import Traffic
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.decision.thresholds import MinConfidence, by_label
from dragpush.inputs.documents import as_texts
from dragpush.inputs.labels import Label, find_label
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Flags, Floats, Ids, Integers
from dragpush.jit.intrinsics import GOLDEN_RATIO
from dragpush.model import Model, predictor_of
from dragpush.options import checked
from dragpush.sparse.id_lists import IdLists, join_lists, one_each
from dragpush.sparse.key_index import number
from dragpush.tables.cells import Coded, Values

_STEPS = 10_000  # in which probabilities are written


class Request(NamedTuple):
    """Which columns `predict` is to add, and which rows it is to keep."""

    top: int = 1
    scored: tuple[int, ...] = ()  # the labels whose probabilities are wanted
    thresholds: tuple[float, ...] | None = None  # the probability that each label needs
    keep: tuple[int, ...] = ()  # the labels whose rows are wanted; none for all rows
    keep_from: tuple[float, ...] = ()  # for those, a probability that suffices whichever wins
    prefix: str | None = None  # for the names of the columns
    min_score: float | None = None  # in place of a probability; see `margins`


class Predictions(NamedTuple):
    """The columns to add to some rows, and which of those rows pass --keep."""

    columns: dict[str, Coded]
    kept: Flags
    unknown: int  # texts with no word that the model knows
    traffic: Traffic


def request_for(
    model: Model,
    top: int,
    scored: Sequence[Label],
    min_confidence: MinConfidence | None,
    precision: float | None,
    keep: Sequence[Label] = (),
    prefix: str | None = None,
    min_score: float | None = None,
) -> Request:
    """Check `predict`'s options against the model, and turn names of labels into their places."""
    thresholds = predictor_of(model).thresholds(min_confidence, precision)
    kept = tuple(find_label(name, model.labels) for name in keep)
    asked = predictor_of(model).thresholds(min_confidence or 0, None)
    assert asked is not None
    # A precision was measured on winning labels alone.
    given = {} if precision is not None or min_confidence is None else by_label(min_confidence)
    named = {find_label(name, model.labels) for name in given if name is not None}
    return Request(
        min(checked("top", top), len(model.labels)),
        tuple(find_label(name, model.labels) for name in scored),
        None if thresholds is None else tuple(thresholds.tolist()),
        kept,
        tuple(float(asked[k]) if k in named or None in given else np.inf for k in kept),
        prefix,
        min_score,
    )


def label_samples(model: Model, request: Request) -> dict[str, list[Any]]:
    """For each column, cells of every type that it can hold, which one batch may not show."""
    given = [model.labels] if model.multilabel else model.labels
    samples: dict[str, list[Any]] = {"predicted": given, "suggested": given}
    return {
        name: samples.get(name, model.labels if name.startswith("predicted") else [0.5])
        for name in predictions(model, as_texts([]), request, 1).columns
    }


def predictions(model: Model, texts: Texts, request: Request, threads: int | None) -> Predictions:
    """Score the texts, and build the columns that the request asks for."""
    labels, predictor = model.labels, predictor_of(model)
    thresholds = None if request.thresholds is None else np.array(request.thresholds)

    def of_block(
        scored: Scored, policy: Policy
    ) -> tuple[dict[str, Any], Flags, Flags, Floats, Ids]:
        table, known = probabilities_of(scored, policy), scored.best != NO_ANSWER

        def shown(probabilities: Doubles) -> Integers:
            # Rounded down, so that no row shows the confidence that it was withheld for lacking.
            return np.where(known, probabilities * _STEPS, _STEPS + 1).astype(np.int64)

        answers = answer(scored, policy, table)
        sure, doubtful = (answers.labels, None) if thresholds is None else answers.split(thresholds)
        columns: dict[str, Any] = {"predicted": sure, "confidence": shown(answers.confidence)}
        if doubtful is not None:
            columns["suggested"] = doubtful
        if request.top > 1:
            order = np.full((len(known), request.top), NO_ANSWER)
            order[known] = choose(scored, policy, request.top)[1].reshape(-1, request.top)
            for place, ids in list(enumerate(order.T, 1))[not policy.multilabel :]:
                columns[f"predicted_{place}"] = one_each(ids)
                columns[f"confidence_{place}"] = shown(table[np.arange(len(ids)), ids])
        columns |= {f"score_{labels[k]}": shown(table[:, k]) for k in request.scored}
        if not request.keep:
            kept = np.ones(len(known), bool)
        elif request.min_score is not None:
            kept = known & (margins(request.keep, scored, policy) >= np.float32(request.min_score))
        else:
            kept = sure.filtered(np.isin(sure.ids, request.keep)).sizes > 0
            kept |= known & (table[:, request.keep] >= request.keep_from).any(axis=1)
        return columns, kept, known, answers.support, answers.labels.ids

    def column(name: str) -> Coded:
        if not isinstance(parts[0][name], IdLists):
            return Coded(_shares(), np.concatenate([part[name] for part in parts])[rows])
        given = join_lists([part[name] for part in parts]).part(rows)
        several = model.multilabel and not name.startswith("predicted_")
        return _coded_lists(given, labels) if several else _coded_labels(given, labels)

    # Even no texts have columns, and only a block can name them.
    scored_texts, rows = texts if len(texts) else as_texts([""]), slice(0, len(texts))
    parts, *by_row, ids = zip(*predictor.map_scores(of_block, scored_texts, threads), strict=True)
    kept, known, support = (np.concatenate(each)[rows] for each in by_row)
    columns, unknown = {name: column(name) for name in parts[0]}, int((~known).sum())
    return Predictions(
        columns, kept, unknown, predictor.traffic(np.concatenate(ids), support, texts)
    )


def margins(keep: Sequence[int], scored: Scored, policy: Policy) -> Floats:
    """The best score among the labels to `keep`; with one label for each text, less the best of
    the others. A text with no known word has −∞."""
    scores = scored.scores.reshape(len(scored.best), -1)
    best = scores[:, keep].max(axis=1)
    if not policy.multilabel and len(set(keep)) < scores.shape[1]:
        best -= np.delete(scores, keep, axis=1).max(axis=1)
    return np.where(scored.best == NO_ANSWER, np.float32(-np.inf), best)


@cache
def _shares() -> Values:
    return Values([*(np.arange(_STEPS + 1) / _STEPS).tolist(), None])


def _coded_labels(given: IdLists, labels: list[Label]) -> Coded:
    codes = np.full(given.documents, len(labels))
    codes[given.sizes > 0] = given.ids
    return Coded(Values([*labels, None]), codes)


def _coded_lists(given: IdLists, labels: list[Label]) -> Coded:
    places = np.arange(len(given.ids)) - given.offsets[given.owners]
    factors = np.full(given.sizes.max(initial=0), GOLDEN_RATIO).cumprod()[places]
    sums = np.append(np.uint64(0), ((given.ids + np.uint64(1)) * factors).cumsum())
    _, codes, firsts = number(np.diff(sums[given.offsets]), 64)
    distinct = spell_out(given.take(firsts.astype(np.int64)), labels, multilabel=True)
    return Coded(Values(distinct), codes.astype(np.int64))


def sentences(columns: dict[str, Coded]) -> Iterator[str]:
    """Each row as a line for a person, such as "billing (92%); 2. returns (5%)"."""

    def named(labels: Any) -> str:
        several = labels if isinstance(labels, list) else [labels]
        return "" if labels is None else ", ".join(map(str, several))

    for cells in zip(*columns.values(), strict=True):
        row = dict(zip(columns, cells, strict=True))
        if row["confidence"] is None:
            yield "(no label)"
            continue
        parts = [named(row["predicted"]) or "(no label)"]
        if guess := named(row.get("suggested")):
            parts[0] += f"; perhaps {guess}"
        parts[0] += f" ({min(row['confidence'], 0.99):.0%})"
        for name, value in row.items():
            if name.startswith("predicted_"):
                place = name.removeprefix("predicted_")
                parts.append(f"{place}. {value} ({row[f'confidence_{place}']:.0%})")
            elif name.startswith("score_"):
                parts.append(f"{name.removeprefix('score_')}: {value:.1%}")
        yield "; ".join(parts)
