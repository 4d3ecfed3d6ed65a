"""dragpush train"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dragpush.cli.cluster import Scheduler, cluster_at
from dragpush.cli.parameters import (
    DataFile,
    FileOptions,
    LabelColumns,
    LabelSeparator,
    Learning,
    TextColumns,
)
from dragpush.cli.quality import estimate_lines
from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.options import Options, Reading
from dragpush.runtime.errors import DragpushError, counted

if TYPE_CHECKING:
    from dragpush.inputs.labels import Label
    from dragpush.inputs.weights import ClassWeight


def train(
    *files: DataFile,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    text: TextColumns = (),
    label: LabelColumns = (),
    label_separator: LabelSeparator = None,
    weight: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    class_weight: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    scheduler: Scheduler = None,
    reading: FileOptions = None,
    options: Learning = None,
) -> None:
    """Learn a model from labelled text.

    Without --text and --label, it picks the evident columns and says which. For example:
      dragpush train tickets.csv -o tickets.dragpush
      dragpush train mail.jsonl --text subject --text body --label queue
      dragpush train posts.parquet --features paper --class-weight balanced

    Args:
        output: Where to save the model. By default here, named after the first file.
        weight: The column that says how much each row counts.
        class_weight: "balanced", or LABEL=WEIGHT, which can be repeated.
    """

    from dragpush import training
    from dragpush.files import datasets
    from dragpush.files.label_cells import Splitting
    from dragpush.files.model_file import check_model_output
    from dragpush.files.reading import Batches

    if not files:
        raise DragpushError("Name a file of labelled text, as in: dragpush train tickets.csv")
    stem = files[0].resolve().name.split(".")[0].strip("-")
    output = output or Path(f"{stem or 'model'}.dragpush")
    check_model_output(output, files)
    options = options or Options()
    with cluster_at(scheduler) as cluster, progress_bars():
        if cluster:
            from dragpush.dask.datasets import from_files

            splitting = Splitting(options.multilabel, label_separator)
            data = from_files(cluster, files, reading or Reading(), text, label, splitting, weight)
        else:
            batches = Batches(files, reading)
            data = datasets.for_training(batches, text, label, options, label_separator, weight)
        model = training.train_with(options, *data, _class_weight(class_weight, data.labels.names))
    model.save(output)
    about = model.info()
    show(
        f"Learned {counted(len(model.labels), 'label')} and {counted(about['terms'], 'term')} "
        f"from {counted(about['documents'], 'document')}, and saved {one_line(output)}.",
        *estimate_lines(model),
        f'Next: dragpush predict {one_line(shlex.quote(str(output)))} --say "a text to sort"',
    )


def _class_weight(given: tuple[str, ...], labels: "list[Label]") -> "ClassWeight":
    from dragpush.inputs.labels import loose_spelling
    from dragpush.inputs.weights import is_weight

    if given in ((), ("balanced",)):
        return "balanced" if given else None
    spelled = {loose_spelling(label): label for label in labels}
    factors = {}
    for pair in given:
        name, _, factor = pair.rpartition("=")
        if not name or not is_weight(factor):
            raise DragpushError(
                f'--class-weight takes "balanced" or LABEL=WEIGHT, such as spam=2, not "{pair}".'
            )
        factors[spelled.get(loose_spelling(name), name)] = float(factor)
    return factors
