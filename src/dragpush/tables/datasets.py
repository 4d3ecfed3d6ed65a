"""From data files to the texts, labels and weights that they hold."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dragpush.errors import DragpushError, listed, notices
from dragpush.execution.overlap import overlapped, peeked
from dragpush.inputs.context import Context, context_of
from dragpush.inputs.documents import joined
from dragpush.inputs.examples import are_scores
from dragpush.inputs.labels import Encoded, Label, loose_spelling
from dragpush.inputs.stored_texts import Collector
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import Doubles, Flags, Integers
from dragpush.options import Options
from dragpush.sparse.id_lists import lists_of_pairs
from dragpush.sparse.key_index import first_equal
from dragpush.storage.contents import Columns, Contents
from dragpush.tables.cells import plain_cells
from dragpush.tables.columns import extraction
from dragpush.tables.columns.corrected import CorrectedSheets, originals_first
from dragpush.tables.columns.extraction import NO_EXTRAS, Cells, Extras, extract
from dragpush.tables.columns.label_cells import Splitting, split_cells, tidied
from dragpush.tables.columns.marks import PICKS, RANDOM, SKIPPED
from dragpush.tables.columns.roles import date_column, other_labels
from dragpush.tables.columns.watching import requiring, watching_for_text, with_own_text
from dragpush.tables.names import SPLIT_NAMES
from dragpush.tables.sheet import Sheet, cells_of

_MOST_DATES = 50_000


class Labelled(NamedTuple):
    """All that training or evaluation needs from a table."""

    texts: Texts
    labels: Encoded
    weights: Doubles | None
    columns: Columns
    context: Context
    dates: tuple[str, list[Any]] | None = None  # an evident column's name and its first cells


def unlabelled(batches: Iterable[Sheet], text: Sequence[str]) -> Texts:
    """The text of every row, from the named columns or else the evident ones."""
    (first,), batches = peeked(batches, 1)
    columns = extraction.pick_text(first, text, None)
    batches = batches if text else watching_for_text(batches, first, columns)
    return joined([extraction.texts_of(batch, columns) for batch in requiring(batches, columns)])


def labelled(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    splitting: Splitting,
    remembered: Columns | None = None,
) -> Labelled:
    """The texts and labels of every row, from the named, remembered or evident columns."""
    _, columns, batches = with_labels(batches, text, label, NO_EXTRAS, remembered)
    texts, cells = zip(*(extract(batch, columns, NO_EXTRAS) for batch in batches), strict=True)
    return assembled(joined(list(texts)), cells, columns, splitting)


def labelled_for(
    model: Contents,
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    separator: str | None,
) -> Labelled:
    """The texts and labels, read as the model's training file was, unless told otherwise."""
    return labelled(batches, text, label, splitting_for(model, separator), model.origin.columns)


def splitting_for(model: Contents, separator: str | None) -> Splitting:
    """How to split label cells as the model's training did, unless a separator is given."""
    several = model.policy.multilabel or bool(separator)
    return Splitting(several, separator or model.origin.columns.label_separator, model.labels)


def for_training(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    options: Options,
    separator: str | None,
    extras: Extras = NO_EXTRAS,
) -> Labelled:
    """Read and check training data."""
    batches = originals_first(batches)
    first, columns, batches = with_labels(batches, text, label, extras, None, checked=False)
    corrections, dates = CorrectedSheets(first, columns, extras), list[Any]()
    dated = None if extras.time else date_column(first)

    def prepared(batch: Sheet) -> Sheet:
        if dated and len(dates) < _MOST_DATES:
            dates.extend(plain_cells(cells_of(batch, dated)))
        return corrections.relabelled(batch)

    batches = requiring(map(prepared, batches), columns, extras)
    texts, cells = collected(batches, lambda batch: extract(batch, columns, extras), options)
    data = assembled(texts, cells, columns, Splitting(options.multilabel, separator))
    check_classes(data, first, options.multilabel)
    if not (chosen := corrections.choose_rows(data.texts, data.labels)):
        return data._replace(dates=(dated, dates) if dated else None)
    (rows, measured), random = chosen, data.context.measured
    context = data.context._replace(measured=measured if random is None else measured & random)
    weights = None if data.weights is None else data.weights[rows]
    return Labelled(
        data.texts.take(rows), data.labels.take(rows), weights, data.columns, context.take(rows)
    )


def collected(
    batches: Iterable[Sheet], read: Callable[[Sheet], tuple[Texts, Cells]], options: Options
) -> tuple[Texts, list[Cells]]:
    """What `read` finds in all the batches. Texts beyond the memory budget go to disk."""
    texts, cells = Collector(options.budget.text_in_memory), []
    for own_texts, own_cells in overlapped(lambda b, _: read(b), batches, options.threads):
        texts.add(own_texts)
        cells.append(own_cells)
    return texts.result(), cells


def with_labels(
    batches: Iterable[Sheet],
    text: Sequence[str],
    label: Sequence[str],
    extras: Extras,
    remembered: Columns | None,
    checked: bool = True,
) -> tuple[Sheet, Columns, Iterator[Sheet]]:
    """The first batch, the columns picked from it, and all the batches."""
    (first, *following), batches = peeked(batches, 2)
    partial = any(batch.start for batch in following)
    columns = extraction.pick_columns(first, text, label, extras, remembered, partial)
    batches = batches if text else with_own_text(batches, columns)
    if not (text or (remembered and remembered.text == columns.text)):
        batches = watching_for_text(batches, first, columns)
    return first, columns, requiring(batches, columns, extras) if checked else batches


def assembled(
    texts: Texts, cells: Sequence[Cells], columns: Columns, splitting: Splitting
) -> Labelled:
    """Labelled data from all the texts and each batch's other cells, with its labels split."""
    labels, weights, times, groups, picks, literal, by_label = extraction.join_cells(cells)
    context = context_of(times or None, groups or None, len(texts))
    if (picks >= 0).any():
        is_random, has_label = picks == PICKS.index(RANDOM), labels.sets.sizes > 0
        context = context._replace(measured=is_random if is_random.any() else picks < 0)
        # A mark overrules any older label of its text.
        overruled = repeats(texts, picks < 0, (picks >= 0) & has_label)
        labels = labels.lacking(overruled | ((picks == PICKS.index(SKIPPED)) & ~has_label)).in_use()
    if len(columns.label) == 1:
        name = columns.label[0]
        labels = extraction.only_labels(labels, splitting.whole, literal)
        labels, separator = split_cells(labels, name, splitting)
        labels, columns = tidied(labels), Columns(columns.text, columns.label, separator)
        if by_label and splitting.multilabel is not False:
            labels = _merged_by_text(texts, labels)
        if not (literal or splitting.whole):
            _refuse_scores(labels.names, name)
        if labels.in_lists and not (splitting.multilabel or (picks >= 0).any()):
            # Many tools write every label in a list. A lone label needs the rows that lack it.
            several = len(labels.names) < 2 or bool(labels.sets.sizes.max() > 1)
            labels = labels._replace(in_lists=several)
    if labels.in_lists or splitting.multilabel:
        # In a file for each annotator, a text has no label in the files of the others.
        labels = labels.lacking(repeats(texts, labels.sets.sizes == 0, labels.sets.sizes > 0))
    return Labelled(texts, labels, weights if len(weights) else None, columns, context)


def _refuse_scores(names: list[Label], column: str) -> None:
    spelled = [str(name).replace(",", ".") for name in names]
    numbers = [float(name) for name in spelled if re.fullmatch(r"-?\d*\.?\d+(e-\d+)?", name)]
    if len(numbers) == len(names) and are_scores(numbers):
        raise DragpushError(
            f'The labels in "{column}" look like scores, such as {names[len(names) // 2]}, not '
            "categories. Cut them into classes first or, if they are codes, add --literal-labels."
        )


def repeats(texts: Texts, rows: Flags, others: Flags) -> Flags:
    """Which of the flagged rows have the text of one of the `others`."""
    if not (rows.any() and others.any()):
        return np.zeros(len(texts), bool)
    keys = _keys_of(texts)
    return np.asarray(rows & np.isin(keys, keys[others]))


def _merged_by_text(texts: Texts, labels: Encoded) -> Encoded:
    """If a text has several labels among its rows, each text's first row gets all of its own."""
    owners = first_equal(_keys_of(texts).view(np.uint64))[labels.sets.owners]
    sets = lists_of_pairs(owners, labels.sets.ids.astype(np.int64), len(texts))
    if sets.sizes.max() < 2 or labels.in_lists:
        return labels
    return Encoded(labels.names, sets, in_lists=True, unlabelled=sets.sizes == 0)


def _keys_of(texts: Texts) -> Integers:
    spans = (np.arange(span.start, span.stop) for span in texts.spans(2**22))
    hashes = (map(hash, texts.take(rows).strings()) for rows in spans)
    return np.concatenate([np.fromiter(each, np.int64) for each in hashes])


def check_classes(data: Labelled, first: Sheet, multilabel: bool | None) -> None:
    """Refuse labels that cannot be learned from, here where the message can name the column."""
    (names, _, in_lists, _), columns = data.labels, data.columns
    if len(names) < 2 and first.naming.is_given and not multilabel:
        raise DragpushError("Training needs two labels or more, as in good=a.jsonl bad=b.jsonl.")
    if len(names) < 2 and not (names and (multilabel or in_lists)):
        state = f'has only the label "{names[0]}"' if names else "is empty"
        others = [name for name in other_labels(first) if name not in columns.text]
        raise DragpushError(
            f'In {first.source}, the column "{columns.label[0]}" {state}, and training needs '
            f"two labels or more.{f' Try --label {shlex.quote(others[0])}.' if others else ''}"
        )
    if set(map(loose_spelling, names)) <= SPLIT_NAMES and "file" in first.headings:
        raise DragpushError(
            f"The sub-folders of {first.source} ({listed(names)}) look like parts of a data set, "
            "not labels. Name the one to learn from."
        )
    spelled = set(map(str, names))
    if twins := sorted(name for name in spelled if f"{name}.0" in spelled):
        notices.warning('"%s" and "%s.0" are taken as two labels.', twins[0], twins[0])
