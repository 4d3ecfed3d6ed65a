"""dragpush predict"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.parameters import DataFile, Encoding, ModelFile, TextColumns, Threads
from dragpush.cli.terminal import emit, one_line, progress_bars, show
from dragpush.runtime.errors import DragpushError, counted, notices


def predict(
    model: ModelFile,
    /,
    *files: DataFile,
    say: Annotated[
        tuple[str, ...], Parameter(allow_leading_hyphen=True, metavar="TEXT", show_default=False)
    ] = (),
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    text: TextColumns = (),
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Give each row of a file, or one text, its label.

    It writes each row as it was, with one more column, "predicted". For example:
      dragpush predict tickets.dragpush inbox.csv -o sorted.csv
      dragpush predict tickets.dragpush --say "I was charged twice"

    Args:
        say: A text to label, in place of a file. It can be repeated.
        output: A .csv, .tsv, .jsonl or .parquet file. By default, standard output.
    """
    from dragpush.model import load

    if bool(say) == bool(files):
        raise DragpushError('After the model, give either files to sort or --say "a text".')
    if say and output:
        raise DragpushError("--say prints its answer. Use -o only with files.")
    if say:
        classifier = load(model)
        answers = classifier.predict(say)
        for answer in answers:
            labels = answer if classifier.multilabel else [] if answer is None else [answer]
            show(one_line(", ".join(map(str, labels))))
        _notice_unanswered(answers.count(None))
        return

    from dragpush.files import datasets
    from dragpush.files.atomic import check_output
    from dragpush.files.writing import output_format, sheet_text, write_sheet

    destination = None if str(output) == "-" else output
    if destination:
        check_output(destination, [model, *files])
        output_format(destination)
    classifier = load(model)
    with progress_bars():
        sheets = datasets.read_sheets(files, encoding)
        sheet, texts = datasets.unlabelled(sheets, text or classifier.columns.text)
        answers = classifier.predict(texts, threads=threads)
    sheet = replace(sheet, label_separator=classifier.columns.label_separator)
    sheet = sheet.with_column("predicted", answers)
    if sheet.headings[-1] != "predicted":
        notices.warning(
            'There is a column "predicted", so the new one is "%s".', sheet.headings[-1]
        )
    if destination:
        write_sheet(sheet, destination)
        notices.warning("Wrote %s to %s.", counted(len(sheet), "row"), destination)
    else:
        emit(sheet_text(sheet, sheet.format))
    _notice_unanswered(answers.count(None))


def _notice_unanswered(count: int) -> None:
    if count:
        notices.warning(
            "No label for %s with no word that the model knows.", counted(count, "text")
        )
