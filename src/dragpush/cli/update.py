"""dragpush update"""

import re
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.errors import DragpushError, counted, listed, notices, silenced

if TYPE_CHECKING:
    from dragpush.inputs.labels import Label


def update(
    model: parameters.ModelFile,
    /,
    *files: parameters.DataFile,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    rename: Annotated[parameters.Repeatable, Parameter(metavar="OLD=NEW")] = (),
    text: parameters.TextColumns = (),
    label: parameters.LabelColumns = (),
    label_separator: parameters.LabelSeparator = None,
    reading: parameters.FileOptions = None,
    threads: parameters.Threads = None,
) -> None:
    """Learn from corrections, new words and new labels, without the old data.

    It reads labelled text, or a file that predict wrote and you corrected. For example:
      dragpush update tickets.dragpush corrections.csv
      dragpush update tickets.dragpush sorted.xlsx -o new.dragpush
      dragpush update tickets.dragpush --rename product=questions

    Args:
        output: By default the model is replaced, and the old one kept as NAME.previous.dragpush.
        rename: Give a label a new name, or merge it into another label. It can be repeated.
    """
    from dragpush.labelling.corrections import corrected, corrections_in
    from dragpush.model import Model, load
    from dragpush.storage.atomic import locked, replacing
    from dragpush.storage.model_file import model_from
    from dragpush.tables.outputs import check_kind
    from dragpush.tables.reading import read_sheets

    target, previous = output or model, model.with_name(f"{model.stem}.previous{model.suffix}")
    saved = model.read_bytes()
    old = Model(model_from(BytesIO(saved), str(model)))
    for path in [output] if output else [model, previous]:
        check_kind(path, "a model", files)
    names, given = dict(_renaming(pair, old.labels) for pair in rename), None
    with progress_bars():
        if files or not rename:
            sheets = read_sheets(files, reading)
            given = corrections_in(sheets, old, previous, text, label, label_separator)
        new, outcome = corrected(old, given, names, threads)
        replaces = output is None and new is not old
        if replaces or output:
            with locked(target) if target.resolve() == model.resolve() else nullcontext():
                if model.read_bytes() != saved:  # by another update, which must not be undone
                    with silenced():
                        new, outcome = corrected(load(model), given, names, threads)
                if replaces and not (given and given.from_previous):
                    with replacing(previous) as stream:
                        stream.write(saved)
                new.save(target)

    if names:
        pairs = listed((f'"{before}" to "{after}"' for before, after in names.items()), longest=90)
        show(one_line(f"Renamed {pairs}, and saved {target}."))
    if outcome and outcome.documents:
        documents, corrections, wrong = outcome
        show(one_line(f"Learned from {counted(documents, 'document')}, and saved {target}."))
        show(
            f"Of those, {counted(corrections, 'correction')} to what it would have said. It still "
            f"gets {len(wrong):,} wrong{f' (data rows {listed(wrong, 8)})' * bool(wrong)}."
        )
    elif outcome:
        show("Learned nothing, because no row has been corrected.")
    if replaces:
        notices.warning("The previous model is %s.", previous)


def _renaming(pair: str, labels: "list[Label]") -> "tuple[str, Label]":
    """A label may have an = of its own."""
    from dragpush.inputs.labels import loose_spelling

    splits = [(pair[:n], pair[n + 1 :].strip()) for n, mark in enumerate(pair) if mark == "="]
    if not splits:
        raise DragpushError(f'--rename takes OLD=NEW, such as ham=legitimate, not "{pair}".')
    known = set(map(loose_spelling, labels))
    old, new = next((each for each in splits[::-1] if loose_spelling(each[0]) in known), splits[0])
    are_numbers = all(type(label) is int for label in labels)
    return old, int(new) if are_numbers and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", new) else new
