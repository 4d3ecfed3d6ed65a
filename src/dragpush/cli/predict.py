"""dragpush predict"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.output import check_destination, deliver
from dragpush.cli.parameters import DataFile, FileOptions, ModelFile, TextColumns, Threads
from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.runtime.errors import DragpushError, counted, notices


def predict(
    model: ModelFile,
    /,
    *files: DataFile,
    say: Annotated[
        tuple[str, ...], Parameter(allow_leading_hyphen=True, metavar="TEXT", show_default=False)
    ] = (),
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    top: Annotated[int, Parameter(metavar="K")] = 1,
    score: Annotated[tuple[str, ...], Parameter(metavar="LABEL", show_default=False)] = (),
    min_confidence: Annotated[float | None, Parameter(metavar="P")] = None,
    text: TextColumns = (),
    reading: FileOptions = None,
    threads: Threads = None,
) -> None:
    """Give each row of a file, or one text, its label.

    It writes each row as it was, then "predicted" and "confidence". For example:
      dragpush predict tickets.dragpush inbox.csv -o sorted.csv
      dragpush predict tickets.dragpush inbox.csv --min-confidence 0.8 --top 3
      dragpush predict tickets.dragpush --say "I was charged twice"

    Args:
        say: A text to label, in place of a file. It can be repeated.
        output: A file, in the format of its extension. By default, standard output.
        top: Add the runners-up, down to this place.
        score: Add this label's probability, whichever label wins. It can be repeated.
        min_confidence: Below this, leave "predicted" empty and put the label in "suggested".
    """
    from dragpush.inputs.texts import as_texts
    from dragpush.model import load
    from dragpush.workflows.predictions import predicted_columns, request_for, sentences

    if bool(say) == bool(files):
        raise DragpushError('After the model, give either files to sort or --say "a text".')
    if say and output:
        raise DragpushError("--say prints its answer. Use -o only with files.")
    classifier = load(model)
    request = request_for(classifier, top, score, min_confidence)
    if say:
        columns = predicted_columns(classifier, as_texts(say), request, threads)
        show(*map(one_line, sentences(columns)))
    else:
        from dragpush.files import datasets
        from dragpush.files.extraction import pick_text
        from dragpush.files.reading import read_sheets

        check_destination(output, [model, *files])
        with progress_bars():
            sheets = read_sheets(files, reading)
            sheet, texts = datasets.unlabelled(
                sheets, pick_text(sheets[0], text, classifier.columns).text
            )
            columns = predicted_columns(classifier, texts, request, threads)
        deliver(sheet.with_columns(columns, classifier.columns.label_separator), output)
    if unknown := columns["confidence"].count(None):
        notices.warning(
            "No label for %s with no word that the model knows.", counted(unknown, "text")
        )
