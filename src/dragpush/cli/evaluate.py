"""dragpush evaluate"""

import json

from dragpush.cli.parameters import (
    AsJson,
    DataFile,
    FileOptions,
    LabelColumns,
    LabelSeparator,
    ModelFile,
    TextColumns,
    Threads,
)
from dragpush.cli.quality import coverage_table
from dragpush.cli.terminal import aligned, progress_bars, show


def evaluate(
    model: ModelFile,
    /,
    *files: DataFile,
    text: TextColumns = (),
    label: LabelColumns = (),
    label_separator: LabelSeparator = None,
    as_json: AsJson = False,
    reading: FileOptions = None,
    threads: Threads = None,
) -> None:
    """Score a model on labelled text that it was not trained on.

    For example:
      dragpush evaluate tickets.dragpush test.csv
      dragpush evaluate tickets.dragpush test.jsonl --label team --json
    """
    from dragpush.files import datasets
    from dragpush.files.label_cells import Splitting
    from dragpush.files.reading import read_sheets
    from dragpush.model import load

    classifier = load(model)
    columns = classifier.columns
    splitting = Splitting(
        classifier.multilabel or bool(label_separator),
        label_separator or columns.label_separator,
        classifier.labels,
    )
    with progress_bars():
        sheets = read_sheets(files, reading)
        data = datasets.labelled(sheets, text, label, splitting, remembered=columns)
        result = classifier.evaluate(data.texts, data.labels, threads=threads)
    if as_json:
        show(json.dumps(result.as_dict(), indent=2))
        return
    summary = [
        ("documents", f"{result.documents:,}"),
        ("exact match" if classifier.multilabel else "accuracy", f"{result.accuracy:.1%}"),
        ("micro-F1", f"{result.micro_f1:.1%}"),
        ("macro-F1", f"{result.macro_f1:.1%}"),
        ("calibration error", f"{result.calibration_error:.1%}"),
        *([("given no label", f"{result.unanswered:,}")] if result.unanswered else []),
    ]
    per_label = [
        (name, f"{each.precision:.1%}", f"{each.recall:.1%}", f"{each.f1:.1%}", f"{each.support:,}")
        for name, each in result.labels.items()
    ]
    headings = ("label", "precision", "recall", "F1", "documents")
    show(*aligned(summary), *coverage_table(result.coverage), "", *aligned([headings, *per_label]))
