"""dragpush train"""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.quality import estimate_lines
from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.errors import DragpushError, counted, listed, silenced
from dragpush.options import Options, Reading

if TYPE_CHECKING:
    from dragpush.inputs.context import Context
    from dragpush.inputs.labels import Label
    from dragpush.inputs.weights import ClassWeight
    from dragpush.model import Model
    from dragpush.tables.datasets import Labelled

_QUICK_BYTES = 4_000_000


def train(
    *files: parameters.DataFile,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    text: parameters.TextColumns = (),
    label: parameters.LabelColumns = (),
    label_separator: parameters.LabelSeparator = None,
    weight: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    class_weight: parameters.Repeatable = (),
    time: parameters.TimeColumn = None,
    group: parameters.GroupColumn = None,
    scheduler: parameters.Scheduler = None,
    reading: parameters.FileOptions = None,
    options: parameters.Learning = None,
) -> None:
    """Learn a model from labelled text.

    Without --text and --label, it picks the evident columns and says which. For example:
      dragpush train tickets.csv -o tickets.dragpush
      dragpush train mail.jsonl --text subject --text body --label queue --time received
      dragpush train posts.parquet --features paper --class-weight balanced

    Args:
        output: Where to save the model. By default here, named after the first file.
        weight: The column that says how much each row counts.
        class_weight: "balanced", or LABEL=WEIGHT, which can be repeated.
    """
    from dragpush import training
    from dragpush.tables import datasets
    from dragpush.tables.columns.extraction import Extras
    from dragpush.tables.columns.label_cells import Splitting
    from dragpush.tables.outputs import check_kind
    from dragpush.tables.reading import Batches

    if not files:
        raise DragpushError("Name a file of labelled text, as in: dragpush train tickets.csv")
    stem = files[0].resolve().name.split(".")[0].strip("-")
    output = output or Path(f"{stem or 'model'}.dragpush")
    check_kind(output, "a model", files)
    options, extras = options or Options(), Extras(weight, time, group)
    with parameters.cluster_at(scheduler) as cluster, progress_bars():
        if cluster:
            from dragpush.dask.datasets import from_files

            splitting = Splitting(options.multilabel, label_separator)
            data = from_files(cluster, files, reading or Reading(), text, label, splitting, extras)
        else:
            batches = Batches(files, reading)
            data = datasets.for_training(batches, text, label, options, label_separator, extras)
        factors = _class_weight(class_weight, data.labels.names)

        def learn(context: "Context") -> "Model":
            return training.train_with(options, *data[:4], context, factors)

        model = learn(data.context)
        model.save(output)
        by_time = _by_time(data, learn) if data.dates and model.estimate else []
    about, is_useless = model.info(), model.estimate and not model.estimate.beats_guessing
    by_size = sorted(zip(model.labels, about["support"], strict=True), key=lambda pair: -pair[1])
    sizes = listed((f"{listed([name])} ({n:,})" for name, n in by_size), longest=60)
    show(
        f"Learned {counted(len(model.labels), 'label')} and {counted(about['terms'], 'term')} "
        f"from {counted(about['documents'], 'document')}, and saved {one_line(output)}.",
        one_line(f"Labels: {sizes}."),
        *estimate_lines(model),
        *map(one_line, by_time),
    )
    if not is_useless:
        show(f'Next: dragpush predict {one_line(shlex.quote(str(output)))} --say "a text to sort"')


def _by_time(data: "Labelled", learn: "Callable[[Context], Model]") -> list[str]:
    """What --time would tell, with the figure itself where it takes no time to speak of."""
    from dragpush.inputs.times import as_times

    assert data.dates
    name, cells = data.dates
    option = f"--time {shlex.quote(name)}"
    if len(cells) == len(data.texts) and data.texts.sizes().sum() <= _QUICK_BYTES:
        with suppress(DragpushError), silenced():
            if estimate := learn(data.context._replace(times=as_times(cells))).estimate:
                return [
                    f"On the latest rows by {name} it is {estimate.value:.1%} ± "
                    f"{196 * estimate.error:.1f}. With {option}, confidence is set on those too."
                ]
    return [f"{option} would hold out the latest rows, and tell how it does on later text."]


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
