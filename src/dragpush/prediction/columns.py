"""The columns that `predict` adds to a user's rows."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, answer, choose, probabilities_of, spell_out
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.decision.thresholds import MinConfidence, by_label
from dragpush.inputs.documents import as_texts
from dragpush.inputs.labels import Label, find_label
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Flags
from dragpush.model import Model, predictor_of
from dragpush.options import checked
from dragpush.sparse.id_lists import one_each

AddedColumns = dict[str, list[Any]]


class Request(NamedTuple):
    """Which columns `predict` is to add, and which rows it is to keep."""

    top: int = 1
    scored: tuple[int, ...] = ()  # the labels whose probabilities are wanted
    thresholds: tuple[float, ...] | None = None  # the probability that each label needs
    keep: tuple[int, ...] = ()  # the labels whose rows are wanted; none for all rows
    keep_from: tuple[float, ...] = ()  # for those, a probability that suffices whichever wins
    prefix: str | None = None  # for the names of the columns


class Predictions(NamedTuple):
    """The columns to add to some rows, and which of those rows pass --keep."""

    columns: AddedColumns
    kept: Flags


def request_for(
    model: Model,
    top: int,
    scored: Sequence[Label],
    min_confidence: MinConfidence | None,
    precision: float | None,
    keep: Sequence[Label] = (),
    prefix: str | None = None,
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
    )


def label_samples(model: Model, request: Request) -> AddedColumns:
    """For each column, cells of every type that it can hold, which one batch may not show."""
    given = [model.labels] if model.multilabel else model.labels
    samples: AddedColumns = {"predicted": given, "suggested": given}
    return {
        name: samples.get(name, model.labels if name.startswith("predicted") else [0.5])
        for name in predictions(model, as_texts([]), request, 1).columns
    }


def predictions(model: Model, texts: Texts, request: Request, threads: int | None) -> Predictions:
    """Score the texts, and build the columns that the request asks for."""
    labels = model.labels
    thresholds = None if request.thresholds is None else np.array(request.thresholds)

    def of_block(scored: Scored, policy: Policy) -> Predictions:
        table, known = probabilities_of(scored, policy), scored.best != NO_ANSWER

        def shown(probabilities: Doubles) -> list[float | None]:
            # Rounded down, so that no row shows the confidence that it was withheld for lacking.
            rounded = np.floor(probabilities * 10_000) / 10_000
            return list(np.where(known, rounded.astype(object), np.array(None)).tolist())

        answers = answer(scored, policy, table)
        sure, doubtful = answers.split(thresholds)
        columns = {
            "predicted": spell_out(sure, labels, policy.multilabel),
            "confidence": shown(answers.confidence),
        }
        if thresholds is not None:
            columns["suggested"] = spell_out(doubtful, labels, policy.multilabel)
        if request.top > 1:
            order = np.full((len(known), request.top), NO_ANSWER)
            order[known] = choose(scored, policy, request.top)[1].reshape(-1, request.top)
            for place, ids in list(enumerate(order.T, 1))[not policy.multilabel :]:
                columns[f"predicted_{place}"] = spell_out(one_each(ids), labels, multilabel=False)
                columns[f"confidence_{place}"] = shown(table[np.arange(len(ids)), ids])
        columns |= {f"score_{labels[k]}": shown(table[:, k]) for k in request.scored}
        if not request.keep:
            kept = np.ones(len(known), bool)
        else:
            kept = sure.filtered(np.isin(sure.ids, request.keep)).sizes > 0
            kept |= known & (table[:, request.keep] >= request.keep_from).any(axis=1)
        return Predictions(columns, kept)

    # Even no texts have columns, and only a block can name them.
    scored_texts = texts if len(texts) else as_texts([""])
    parts = predictor_of(model).map_scores(of_block, scored_texts, threads)
    columns = {
        name: list(chain.from_iterable(part.columns[name] for part in parts))[: len(texts)]
        for name in parts[0].columns
    }
    return Predictions(columns, np.concatenate([part.kept for part in parts])[: len(texts)])


def sentences(columns: AddedColumns) -> Iterator[str]:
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
