"""dragpush evaluate"""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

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
from dragpush.cli.quality import change_lines, coverage_table
from dragpush.cli.terminal import aligned, progress_bars, show
from dragpush.runtime.errors import listed, notices


def evaluate(
    model: ModelFile,
    /,
    *files: DataFile,
    report: Path | None = None,
    against: Annotated[Path | None, Parameter(metavar="OLD")] = None,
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
      dragpush evaluate new.dragpush test.csv --against old.dragpush --report report.html

    Args:
        report: Also write one HTML page with plots, confusions and the worst mistakes.
        against: Also show what got better and worse since this model.
    """
    from dragpush.files import datasets
    from dragpush.files.atomic import check_output, replacing
    from dragpush.files.reading import read_sheets
    from dragpush.model import load
    from dragpush.workflows.changes import changes

    classifier, old = load(model), load(against) if against else None
    if report:
        check_output(report, [model, *files, *filter(None, [against])])
    with progress_bars():
        sheets = read_sheets(files, reading)
        data = datasets.labelled_for(classifier.contents, sheets, text, label, label_separator)
        result = classifier.evaluate(data.texts, data.labels, threads=threads)
        moved = old and changes(old, classifier, data.texts, data.labels, threads)
        if report:
            from dragpush.workflows.report import report as page_for

            title = f"{model.name} on {listed(file.name for file in files)}"
            with replacing(report) as stream:
                page = page_for(classifier, data.texts, data.labels, title, threads)
                stream.write(page.encode(errors="replace"))
            notices.warning("Wrote %s.", report)
    if as_json:
        show(json.dumps(result.as_dict() | ({"against": moved} if moved else {}), indent=2))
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
    if moved:
        show(*change_lines(moved, result, classifier.multilabel))
