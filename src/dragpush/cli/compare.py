"""dragpush compare"""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.terminal import aligned, progress_bars, show
from dragpush.errors import DragpushError
from dragpush.options import Options

_DEFAULT_FOLDS = 5
_EXCLUDES = {"--test": ["--folds", "--time", "--group"], "--time": ["--folds"]}


def compare(
    *files: parameters.DataFile,
    test: Annotated[tuple[Path, ...], Parameter(metavar="FILE", show_default=False)] = (),
    folds: int | None = None,
    time: parameters.TimeColumn = None,
    group: parameters.GroupColumn = None,
    text: parameters.TextColumns = (),
    label: parameters.LabelColumns = (),
    label_separator: parameters.LabelSeparator = None,
    as_json: parameters.AsJson = False,
    reading: parameters.FileOptions = None,
    options: parameters.Learning = None,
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
    given = {"--test": test, "--folds": folds is not None, "--time": time, "--group": group}
    for first, rivals in _EXCLUDES.items():
        for second in rivals:
            if given[first] and given[second]:
                raise DragpushError(f"Give {first} or {second}, not both.")
    if options.method != Options.method:
        raise DragpushError("compare tries every method, so leave out --method.")
    folds = _DEFAULT_FOLDS if folds is None else folds
    with progress_bars():
        sheets, extras = read_sheets(files, reading), Extras(time=time, group=group)
        data = datasets.for_training(sheets, text, label, options, label_separator, extras)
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
    show(*aligned(rows), "")
    show(f"Scored on {best.documents:,} documents {how}. ± spans 95% confidence.")
