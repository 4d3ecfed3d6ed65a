"""dragpush evaluate"""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.quality import accepted_table, change_lines, coverage_table
from dragpush.cli.terminal import aligned, one_line, progress_bars, show
from dragpush.errors import listed, notices


def evaluate(
    model: parameters.ModelFile,
    /,
    *files: parameters.DataFile,
    report: Path | None = None,
    against: Annotated[Path | None, Parameter(metavar="OLD")] = None,
    min_confidence: parameters.MinConfidences = (),
    precision: parameters.Precision = None,
    text: parameters.TextColumns = (),
    label: parameters.LabelColumns = (),
    label_separator: parameters.LabelSeparator = None,
    as_json: parameters.AsJson = False,
    reading: parameters.FileOptions = None,
    threads: parameters.Threads = None,
) -> None:
    """Score a model on labelled text that it was not trained on.

    For example:
      dragpush evaluate tickets.dragpush test.csv
      dragpush evaluate tickets.dragpush test.jsonl --label team --json
      dragpush evaluate tickets.dragpush test.csv --precision 0.95
      dragpush evaluate new.dragpush test.csv --against old.dragpush --report report.html

    Args:
        report: Also write one HTML page with plots, confusions and the worst mistakes.
        against: Also show what got better and worse since this model.
    """
    from dragpush.evaluation.streams import Changes, Places, evaluate_rows
    from dragpush.model import load, predictor_of
    from dragpush.storage.atomic import replacing
    from dragpush.tables.outputs import check_kind
    from dragpush.tables.reading import Batches

    classifier, page, places = load(model), None, Places()
    least = parameters.min_confidences(min_confidence)
    thresholds = predictor_of(classifier).thresholds(least, precision)
    changes = Changes(load(against), threads) if against else None
    if report:
        from dragpush.evaluation.report import Report

        check_kind(report, "a page", [model, *files, *filter(None, [against])], "--report")
        page = Report(classifier)
    with progress_bars():
        batches = places.watching(Batches(files, reading)) if page else Batches(files, reading)
        observers = [each.add for each in (changes, page) if each]
        evaluated = evaluate_rows(
            classifier, batches, text, label, label_separator, thresholds, threads, observers
        )
    result, moved = evaluated.evaluation, changes.summary(evaluated) if changes else None
    if report and page:
        title = f"{model.name} on {listed(file.name for file in files)}"
        html = page.page(evaluated, title, places.locate, moved, against.name if against else "")
        with replacing(report) as stream:
            stream.write(html.encode(errors="replace"))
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
    show(*accepted_table(result))
    if moved:
        show(*change_lines(moved, result, classifier.multilabel))
    if result.drift:
        show("", one_line(result.drift))
