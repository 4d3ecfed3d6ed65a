"""`evaluate` on a stream of rows from files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from dragpush.execution.overlap import ahead
from dragpush.inputs.labels import (
    Encoded,
    Label,
    label_order,
)
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles
from dragpush.metrics import Evaluated, ScoredBatch, evaluate_batches
from dragpush.model import Model, contents_of, predictor_of
from dragpush.tables.columns.extraction import NO_EXTRAS, label_cells_of, texts_of
from dragpush.tables.columns.label_cells import RunningSplit, uses_of, usual_spellings
from dragpush.tables.datasets import splitting_for, with_labels
from dragpush.tables.sheet import Sheet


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
    """Evaluate the model on these text and label columns of each batch."""
    columns, batches = with_labels(
        batches, text, label, NO_EXTRAS, contents_of(model).origin.columns
    )[1:]
    split = RunningSplit(columns.label[0], splitting_for(contents_of(model), separator))
    uses: Counter[Label] = Counter()
    in_lists = False

    def labelled() -> Iterator[tuple[Texts, Encoded]]:
        nonlocal in_lists
        for batch in ahead(batches, threads):
            labels = split(label_cells_of(batch, columns))
            uses.update(uses_of(labels))
            in_lists |= labels.in_lists
            yield texts_of(batch, columns), labels

    def spellings() -> dict[Label, Label]:
        return usual_spellings({n: uses[n] for n in sorted(uses, key=label_order)}, in_lists)

    predictor = predictor_of(model)
    return evaluate_batches(predictor, labelled(), thresholds, threads, observers, spellings)
