"""dragpush evaluate"""

import json

from dragpush.cli.parameters import (
    AsJson,
    DataFile,
    Encoding,
    LabelColumn,
    ModelFile,
    TextColumns,
    Threads,
)
from dragpush.cli.terminal import aligned, progress_bars, show
from dragpush.runtime.errors import DragpushError


def evaluate(
    model: ModelFile,
    /,
    *files: DataFile,
    text: TextColumns = (),
    label: LabelColumn = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Score a model on labelled text that it was not trained on.

    For example:
      dragpush evaluate tickets.dragpush test.csv
      dragpush evaluate tickets.dragpush test.jsonl --label team --json
    """
    from dragpush.files import datasets
    from dragpush.model import load

    if not files:
        raise DragpushError("After the model, name a file of labelled text.")
    classifier = load(model)
    with progress_bars():
        data = datasets.labelled(
            datasets.read_sheets(files, encoding),
            text or classifier.text_columns,
            label or classifier.label_column,
        )
        result = classifier.evaluate(data.texts, data.labels, threads=threads)
    if as_json:
        show(json.dumps(result.as_dict(), indent=2))
        return
    summary = [
        ("documents", f"{result.documents:,}"),
        ("accuracy", f"{result.accuracy:.1%}"),
        ("micro-F1", f"{result.micro_f1:.1%}"),
        ("macro-F1", f"{result.macro_f1:.1%}"),
        *([("given no label", f"{result.unanswered:,}")] if result.unanswered else []),
    ]
    per_label = [
        (name, f"{each.precision:.1%}", f"{each.recall:.1%}", f"{each.f1:.1%}", f"{each.support:,}")
        for name, each in result.labels.items()
    ]
    headings = ("label", "precision", "recall", "F1", "documents")
    show(*aligned(summary), "", *aligned([headings, *per_label]))
