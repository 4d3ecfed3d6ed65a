"""`predict` on a stream of rows: read, score and write, in memory that does not grow."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, choose
from dragpush.decision.drift import Traffic
from dragpush.decision.scoring import Scored
from dragpush.errors import DragpushError, silenced
from dragpush.execution.overlap import overlapped, peeked
from dragpush.execution.progress import listening
from dragpush.features.usage import SUPPORT
from dragpush.jit.arrays import Floats, Ids
from dragpush.model import Model, contents_of, predictor_of
from dragpush.prediction.columns import Request, label_samples, margins, predictions
from dragpush.prediction.ranking import Selection, selected, selections_for
from dragpush.storage.atomic import is_device, replacing
from dragpush.storage.contents import Columns
from dragpush.tables.columns.extraction import pick_text, texts_of
from dragpush.tables.columns.watching import requiring, watching_for_text
from dragpush.tables.reading import Batches
from dragpush.tables.sheet import Sheet
from dragpush.tables.writing import Destination, Plan, writing


class RowCounts(NamedTuple):
    """How many rows `predict` read, and what became of them."""

    rows: int = 0
    kept: int = 0
    unknown: int = 0  # texts with no word that the model knows
    skipped: int = 0  # broken rows, which `rows` leaves out
    traffic: Traffic = Traffic()


def total(counts: Iterable[RowCounts]) -> RowCounts:
    """The sum of each count."""
    return RowCounts(*(reduce(add, each) for each in zip(*counts, strict=True)))


def predict_files(
    model: Model,
    files: Batches,
    text: Sequence[str],
    request: Request,
    destinations: Sequence[Destination],
    threads: int | None,
    best_share: float | None = None,
) -> RowCounts:
    """Find the text columns of the files, and write their rows with predictions."""

    def read() -> tuple[Iterator[Sheet], Columns]:
        (first,), batches = peeked(files, 1)
        columns = pick_text(first, text, contents_of(model).origin.columns)
        if not text and columns.text != contents_of(model).origin.columns.text:
            batches = watching_for_text(batches, first, columns)
        return batches, columns

    plan = Plan(one_file=len(files.paths) == 1, threads=threads)
    if best_share is None:
        return predict_rows(model, *read(), request, destinations, plan)
    for path in files.paths:
        if str(path) == "-" or is_device(path):
            raise DragpushError(
                "--keep-top reads its input twice, which a pipe does not allow. Give a file, or "
                "find the threshold on a sample and use --min-score."
            )
    with TemporaryDirectory() as folder:
        with silenced():  # the second pass has the same notices
            first = write_scores(model, *read(), request, scores := Path(folder, "scores"), threads)
        (selection,) = selections_for([scores], best_share)
        return total([first, predict_rows(model, *read(), request, destinations, plan, selection)])


def write_scores(
    model: Model,
    batches: Iterable[Sheet],
    columns: Columns,
    request: Request,
    path: Path,
    threads: int | None,
) -> RowCounts:
    """Write the score that each row is ranked by, as 4 bytes. It counts the traffic alone."""
    predictor, traffic = predictor_of(model), Traffic()

    def of_block(scored: Scored, policy: Policy) -> tuple[Floats, Ids, Floats]:
        labels, support = choose(scored, policy, 0)[1], scored.evidence[:, SUPPORT]
        return margins(request.keep, scored, policy), labels, support

    def of_batch(batch: Sheet, share: int) -> tuple[Floats, Traffic]:
        texts, workers = texts_of(batch, columns), predictor.threads_for(share, threads)
        parts = zip(*predictor.map_scores(of_block, texts, workers), strict=True)
        scores, labels, support = map(np.concatenate, parts)
        return scores, predictor.traffic(labels, support, texts)

    with replacing(path) as file:
        for scores, own in overlapped(of_batch, filter(len, requiring(batches, columns)), threads):
            file.write(scores.data)
            traffic += own
    return RowCounts(traffic=traffic)


def predict_rows(
    model: Model,
    batches: Iterable[Sheet],
    columns: Columns,
    request: Request,
    destinations: Sequence[Destination],
    plan: Plan,
    selection: Selection | None = None,
) -> RowCounts:
    """Write rows with predictions: kept ones to the first destination, the rest to a second."""
    predictor, separator = predictor_of(model), contents_of(model).origin.columns.label_separator

    def scored(ranked: tuple[Sheet, Any, Any], share: int) -> tuple[list[Sheet], RowCounts]:
        (batch, scores, chosen), rows = ranked, len(ranked[0])
        if selection and len(destinations) == 1:  # no other row needs an answer
            batch, chosen = batch.take(np.flatnonzero(chosen)), chosen[chosen]
        texts, threads = texts_of(batch, columns), predictor.threads_for(share, plan.threads)
        added, kept, unknown, traffic = predictions(model, texts, request, threads)
        if selection:  # whose first pass has counted the traffic
            kept, unknown, traffic = chosen, int(np.isinf(scores).sum()), Traffic()
        sheet, sides = batch.with_columns(added, separator), (kept, ~kept)[: len(destinations)]
        sheets = [sheet if side.all() else sheet.take(np.flatnonzero(side)) for side in sides]
        return sheets, RowCounts(rows, int(kept.sum()), unknown, traffic=traffic)

    with listening(None):
        plan = plan._replace(samples=label_samples(model, request), prefix=request.prefix)
    counts, batches = RowCounts(), requiring(batches, columns)
    ranked = selected(batches, selection) if selection else ((b, None, None) for b in batches)
    with ExitStack() as closing:
        writers = [closing.enter_context(writing(each, plan)) for each in destinations]
        for sheets, own in overlapped(scored, ranked, plan.threads):
            for write, sheet in zip(writers, sheets, strict=True):
                write(sheet)
            counts = total([counts, own])
    return counts
