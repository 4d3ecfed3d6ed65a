"""`evaluate` on a stream of rows. Only counts outlast a batch."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dragpush.decision.answers import Answers
from dragpush.errors import listed, notices
from dragpush.execution.overlap import ahead
from dragpush.execution.progress import listening
from dragpush.inputs.labels import Label, check_usable, label_order, match_labels, rows_with_labels
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Integers
from dragpush.metrics import Evaluation, Evaluator
from dragpush.model import Model
from dragpush.sparse.id_lists import IdLists
from dragpush.tables.columns.extraction import NO_EXTRAS, label_cells_of, texts_of
from dragpush.tables.columns.label_cells import RunningSplit, uses_of, usual_spellings
from dragpush.tables.datasets import splitting_for, with_labels
from dragpush.tables.sheet import Sheet


class ScoredBatch(NamedTuple):
    """The rows of a batch that have a right answer."""

    numbers: Integers  # among all the rows, from 1
    texts: Texts
    names: list[Label]  # the model's labels, then the others so far
    truth: IdLists
    answers: Answers


class Evaluated(NamedTuple):
    names: list[Label]  # for the ids in every batch
    evaluation: Evaluation


def evaluate_rows(
    model: Model,
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
    thresholds: Doubles | None,
    threads: int | None,
    observers: Sequence[Callable[[ScoredBatch], None]] = (),
) -> Evaluated:
    columns, batches = with_labels(batches, text, label, NO_EXTRAS, model.columns)[1:]
    split = RunningSplit(columns.label[0], splitting_for(model.contents, separator))
    names, evaluator, read, in_lists = model.labels, Evaluator(thresholds), 0, False
    uses: Counter[Label] = Counter()
    for batch in ahead(batches, threads):
        labels = split(label_cells_of(batch, columns))
        uses.update(uses_of(labels))
        in_lists |= labels.in_lists
        names, truth, _ = match_labels(labels, names)
        rows, texts = rows_with_labels(labels, model.multilabel), texts_of(batch, columns)
        if len(rows) < len(batch):
            texts, truth = texts.take(rows), truth.take(rows)
        with listening(None):  # progress is that of the files, not of each batch
            scored = ScoredBatch(
                read + rows + 1, texts, names, truth, model.answers(texts, threads)
            )
            evaluator.add_answers(truth, scored.answers)
            for observe in observers:
                observe(scored)
        read += len(batch)

    known = len(model.labels)
    usual = usual_spellings({name: uses[name] for name in sorted(uses, key=label_order)}, in_lists)
    names = [*model.labels, *(usual[name] for name in names[known:])]
    if unknown := sorted(names[known:], key=label_order):
        notices.warning("The model has never seen these labels: %s.", listed(unknown))
    check_usable(evaluator.documents, read)
    result = evaluator.evaluation(names)
    ordered = {n: result.labels[n] for n in (*model.labels, *unknown) if n in result.labels}
    return Evaluated(names, replace(result, labels=ordered))
