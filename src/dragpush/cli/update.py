"""dragpush update"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.parameters import (
    DataFile,
    FileOptions,
    LabelColumns,
    LabelSeparator,
    ModelFile,
    TextColumns,
    Threads,
)
from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.runtime.errors import counted, notices


def update(
    model: ModelFile,
    /,
    *files: DataFile,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    text: TextColumns = (),
    label: LabelColumns = (),
    label_separator: LabelSeparator = None,
    reading: FileOptions = None,
    threads: Threads = None,
) -> None:
    """Learn from corrections, new words and new labels, without the old data.

    It reads labelled text, or a file that predict wrote and you corrected. For example:
      dragpush update tickets.dragpush corrections.csv
      dragpush update tickets.dragpush sorted.xlsx -o new.dragpush

    Args:
        output: By default the model is replaced, and the old one kept as NAME.previous.dragpush.
    """
    from dragpush.files import datasets
    from dragpush.files.atomic import replacing
    from dragpush.files.model_file import check_model_output
    from dragpush.files.reading import read_sheets
    from dragpush.files.sheet import stack
    from dragpush.inputs.labels import usable_rows
    from dragpush.model import load
    from dragpush.workflows.corrections import corrected_columns

    old, target = load(model), output or model
    check_model_output(target, files)
    with progress_bars():
        sheets = read_sheets(files, reading)
        label = label or corrected_columns(old, stack(sheets), text)
        data = datasets.labelled_for(old.contents, sheets, text, label, label_separator)
        # In a corrected sheet a blank means "not looked at", even where a text may have no label.
        rows = usable_rows(data.labels, multilabel=len(data.columns.label) > 1)
        new = old.update(data.texts.take(rows), data.labels.take(rows), threads=threads)
    previous = model.with_name(f"{model.stem}.previous{model.suffix}")
    if output is None:
        with replacing(previous) as stream:
            stream.write(model.read_bytes())
    new.save(target)
    learned = new.contents.origin.documents - old.contents.origin.documents
    show(one_line(f"Learned from {counted(learned, 'document')}, and saved {target}."))
    if output is None:
        notices.warning("The previous model is %s.", previous)
