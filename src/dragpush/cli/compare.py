"""dragpush compare"""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.parameters import (
    AsJson,
    DataFile,
    FileOptions,
    GroupColumn,
    LabelColumns,
    LabelSeparator,
    Learning,
    TextColumns,
    TimeColumn,
)
from dragpush.cli.terminal import aligned, progress_bars, show
from dragpush.errors import DragpushError
from dragpush.options import Options

_DEFAULT_FOLDS = 5


def compare(
    *files: DataFile,
    test: Annotated[tuple[Path, ...], Parameter(metavar="FILE", show_default=False)] = (),
    folds: int | None = None,
    time: TimeColumn = None,
    group: GroupColumn = None,
    text: TextColumns = (),
    label: LabelColumns = (),
    label_separator: LabelSeparator = None,
    as_json: AsJson = False,
    reading: FileOptions = None,
    options: Learning = None,
) -> None:
    """Try every method, and scikit-learn's LinearSVC, on your own data.

    For example:
      dragpush compare tickets.csv
      dragpush compare tickets.csv --test test.csv --features paper --json

    Args:
        test: Score on this file.
        folds: Score by cross-validation. Without --test, 5 folds are the default.
    """
    from dragpush.evaluation.compare import Sample, compare
    from dragpush.tables import datasets
    from dragpush.tables.columns.extraction import Extras
    from dragpush.tables.columns.label_cells import Splitting
    from dragpush.tables.reading import read_sheets

    options = options or Options()
    ways = {
        "--test": bool(test),
        "--folds": folds is not None,
        "--time": bool(time),
        "--group": bool(group),
    }
    for first, second in (
        ("--test", "--folds"),
        ("--test", "--time"),
        ("--test", "--group"),
        ("--time", "--folds"),
    ):
        if ways[first] and ways[second]:
            raise DragpushError(f"Give {first} or {second}, not both.")
    if options.method != Options.method:
        raise DragpushError("compare tries every method, so leave out --method.")
    folds = _DEFAULT_FOLDS if folds is None else folds
    with progress_bars():
        sheets = read_sheets(files, reading)
        data = datasets.for_training(
            sheets, text, label, options, label_separator, Extras(None, time, group)
        )
        held_out = None
        if test:
            columns = data.columns
            splitting = Splitting(data.labels.in_lists, columns.label_separator, data.labels.names)
            sheets = read_sheets(test, reading)
            held_out = Sample(*datasets.labelled(sheets, (), (), splitting, remembered=columns)[:2])
        results, multilabel = compare(Sample(*data[:2]), data.context, held_out, folds, options)

    best = results[0].evaluation
    metric = best.headline(multilabel)[0]
    if as_json:
        methods = [result.as_dict() for result in results]
        report = {"metric": metric, "folds": None if test or time else folds, "methods": methods}
        show(json.dumps(report, indent=2))
        return
    rows = [("method", metric, "±", "macro-F1", "train s", "predict s")]
    for name, evaluation, *seconds in results:
        _, value, error = evaluation.headline(multilabel)
        shares = (f"{value:.1%}", f"{196 * error:.1f}", f"{evaluation.macro_f1:.1%}")
        rows.append((name, *shares, f"{seconds[0]:.3f}", f"{seconds[1]:.3f}"))
    how = f"by {folds}-fold cross-validation{' of groups' * bool(group)}; times are for a fold"
    how = "of the test file" if test else "with the latest times" if time else how
    show(
        *aligned(rows), "", f"Scored on {best.documents:,} documents {how}. ± spans 95% confidence."
    )
