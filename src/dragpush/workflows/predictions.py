"""The columns that `predict` adds to a user's rows."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, answer, leading, probabilities_of, spell_out
from dragpush.decision.scoring import NO_ANSWER, Scored
from dragpush.inputs.labels import Label, find_label
from dragpush.inputs.texts import Texts
from dragpush.model import Model
from dragpush.options import checked
from dragpush.runtime.arrays import Doubles
from dragpush.runtime.id_lists import one_each

Columns = dict[str, list[Any]]


class Request(NamedTuple):
    top: int = 1
    scored: tuple[int, ...] = ()  # the labels whose probabilities are wanted
    min_confidence: float | None = None


def request_for(
    model: Model, top: int, scored: Sequence[Label], min_confidence: float | None
) -> Request:
    return Request(
        min(checked("top", top), len(model.labels)),
        tuple(find_label(name, model.labels) for name in scored),
        None if min_confidence is None else checked("min_confidence", min_confidence),
    )


def predicted_columns(model: Model, texts: Texts, request: Request, threads: int | None) -> Columns:
    labels = model.labels

    def of_block(scored: Scored, policy: Policy) -> Columns:
        table, known = probabilities_of(scored, policy), scored.best != NO_ANSWER

        def shown(probabilities: Doubles) -> list[float | None]:
            # Rounded down, so that no row shows the confidence that it was withheld for lacking.
            rounded = np.floor(probabilities * 10_000) / 10_000
            return list(np.where(known, rounded.astype(object), np.array(None)).tolist())

        answers = answer(scored, policy, table)
        sure, doubtful = answers.split(request.min_confidence or 0)
        columns = {
            "predicted": spell_out(sure, labels, policy.multilabel),
            "confidence": shown(answers.confidence),
        }
        if request.min_confidence is not None:
            columns["suggested"] = spell_out(doubtful, labels, policy.multilabel)
        for place, ids in enumerate(leading(scored, request.top).T, 1):
            if request.top > 1 and (place > 1 or policy.multilabel):
                ranked = one_each(np.where(known, ids, NO_ANSWER))
                columns[f"predicted_{place}"] = spell_out(ranked, labels, multilabel=False)
                columns[f"confidence_{place}"] = shown(table[np.arange(len(ids)), ids])
        return columns | {f"score_{labels[k]}": shown(table[:, k]) for k in request.scored}

    parts = model.map_scores(of_block, texts, threads)
    return {name: list(chain.from_iterable(part[name] for part in parts)) for name in parts[0]}


def sentences(columns: Columns) -> Iterator[str]:
    """Each row as a line for a person, such as "billing (92%); 2. returns (5%)"."""

    def named(labels: Any) -> str:
        return ", ".join(
            map(str, labels if isinstance(labels, list) else [labels] * (labels is not None))
        )

    for cells in zip(*columns.values(), strict=True):
        row = dict(zip(columns, cells, strict=True))
        if row["confidence"] is None:
            yield "(no label)"
            continue
        parts = [f"{named(row['predicted']) or '(no label)'}"]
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
