"""From data files to the texts, labels and weights that they hold."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dragpush.files.batching import peeked
from dragpush.files.extraction import (
    extract,
    pick_columns,
    pick_text,
    requiring,
    texts_of,
)
from dragpush.files.label_cells import Splitting, split_cells, tidied
from dragpush.files.model_file import Columns, Contents
from dragpush.files.roles import other_labels
from dragpush.files.sheet import Sheet
from dragpush.inputs.labels import Encoded, join_labels, loose_spelling
from dragpush.inputs.stored_texts import Collector
from dragpush.inputs.texts import Texts, joined
from dragpush.options import Options
from dragpush.runtime.arrays import Doubles
from dragpush.runtime.errors import DragpushError, listed, notices

_SPLIT_NAMES = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}


class Targets(NamedTuple):
    """What there is to learn about each row."""

    labels: Encoded
    weights: Doubles | None
    columns: Columns


class Labelled(NamedTuple):
    texts: Texts
    labels: Encoded
    weights: Doubles | None
    columns: Columns


def unlabelled(batches: Iterable[Sheet], text: Sequence[str]) -> Texts:
    (first,), batches = peeked(batches, 1)
    columns = pick_text(first, text, None)
    return joined([texts_of(batch, columns) for batch in requiring(batches, columns)])


def labelled(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    splitting: Splitting,
    remembered: Columns | None = None,
) -> Labelled:
    _, columns, batches = with_labels(batches, text, label, None, remembered)
    parts: list[Texts] = []
    targets = targets_from(*extract(batches, columns, None, parts.append), columns, splitting)
    return Labelled(joined(parts), *targets)


def labelled_for(
    model: Contents,
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
) -> Labelled:
    """Read as the model's training file was, unless told otherwise."""
    return labelled(batches, text, label, splitting_for(model, separator), model.origin.columns)


def splitting_for(model: Contents, separator: str | None) -> Splitting:
    several = model.policy.multilabel or bool(separator)
    return Splitting(several, separator or model.origin.columns.label_separator, model.labels)


def for_training(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    options: Options,
    separator: str | None,
    weight: str | None = None,
) -> Labelled:
    """Texts that are too many for the memory budget go to disk as they are read."""
    first, columns, batches = with_labels(batches, text, label, weight, None)
    texts = Collector(options.budget.text_in_memory)
    cells, weights = extract(batches, columns, weight, texts.add)
    targets = targets_from(cells, weights, columns, Splitting(options.multilabel, separator))
    check_classes(targets, first, options.multilabel)
    return Labelled(texts.result(), *targets)


def with_labels(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    weight: str | None,
    remembered: Columns | None,
) -> tuple[Sheet, Columns, Iterator[Sheet]]:
    """The first batch, the columns picked from it, and all the batches."""
    (first, *following), batches = peeked(batches, 2)
    partial = any(batch.start for batch in following)
    columns = pick_columns(first, text, label, weight, remembered, partial)
    return first, columns, requiring(batches, columns, weight)


def targets_from(
    cells: Sequence[Encoded], weights: Doubles, columns: Columns, splitting: Splitting
) -> Targets:
    """From the label cells of each batch, and the weights, which may be none."""
    labels = join_labels(cells)
    if len(columns.label) == 1:
        labels, separator = split_cells(labels, columns.label[0], splitting)
        labels, columns = tidied(labels), Columns(columns.text, columns.label, separator)
    return Targets(labels, weights if len(weights) else None, columns)


def check_classes(targets: Targets, first: Sheet, multilabel: bool | None) -> None:
    """Training needs two classes. Here the message can name the column, and a better one."""
    (names, _, in_lists), columns = targets.labels, targets.columns
    if len(names) < 2 and not (names and (multilabel or in_lists)):
        state = f'has only the label "{names[0]}"' if names else "is empty"
        others = [name for name in other_labels(first) if name not in columns.text]
        raise DragpushError(
            f'In {first.source}, the column "{columns.label[0]}" {state}, and training needs '
            f"two labels or more.{f' Try --label {shlex.quote(others[0])}.' if others else ''}"
        )
    if set(map(loose_spelling, names)) <= _SPLIT_NAMES and "file" in first.headings:
        raise DragpushError(
            f"The sub-folders of {first.source} ({listed(names)}) look like parts of a data set, "
            "not labels. Name the one to learn from."
        )
    if twins := sorted(
        {str(name) for name in names} & {str(n)[:-2] for n in names if str(n).endswith(".0")}
    ):
        notices.warning('"%s" and "%s.0" are taken as two labels.', twins[0], twins[0])
