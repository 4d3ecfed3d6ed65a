"""dragpush predict"""

import os
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.terminal import (
    check_destination,
    destination_for,
    emit,
    notice_written,
    one_line,
    progress_bars,
    show,
)
from dragpush.errors import DragpushError, counted, notices
from dragpush.options import Reading, checked_threads


def predict(
    model: parameters.ModelFile,
    /,
    *files: parameters.DataFile,
    say: Annotated[
        parameters.Repeatable, Parameter(allow_leading_hyphen=True, metavar="TEXT")
    ] = (),
    # A string, because a Path would drop the / that marks a folder.
    output: Annotated[str | None, Parameter(alias="-o", metavar="PATH")] = None,
    top: Annotated[int, Parameter(metavar="K")] = 1,
    score: Annotated[parameters.Repeatable, Parameter(metavar="LABEL")] = (),
    min_confidence: parameters.MinConfidences = (),
    precision: parameters.Precision = None,
    keep: Annotated[parameters.Repeatable, Parameter(metavar="LABEL")] = (),
    keep_top: Annotated[str | None, Parameter(metavar="SHARE")] = None,
    min_score: Annotated[float | None, Parameter(metavar="SCORE")] = None,
    rest: Path | None = None,
    prefix: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    text: parameters.TextColumns = (),
    scheduler: parameters.Scheduler = None,
    reading: parameters.FileOptions = None,
    threads: parameters.Threads = None,
) -> None:
    """Give each row of a file, or one text, its label.

    It writes each row as it was, then "predicted" and "confidence". A label that is not sure
    enough for --precision or --min-confidence goes in "suggested" instead. For example:
      dragpush predict tickets.dragpush inbox.csv -o sorted.csv
      dragpush predict tickets.dragpush inbox.csv --precision 0.95 --top 3
      dragpush predict tickets.dragpush inbox.csv --min-confidence 0.8 --min-confidence returns=0.9
      dragpush predict quality.dragpush shards/ --keep good -o kept/ --rest dropped/
      dragpush predict quality.dragpush shards/ --keep good --keep-top 10% -o kept/
      dragpush predict tickets.dragpush --say "I was charged twice"

    Args:
        say: A text to label, in place of a file. It can be repeated.
        output: A file, in the format of its extension. By default, standard output. A folder,
            such as kept/, gets a file for each input, and a run that was stopped goes on.
        top: Add the runners-up, down to this place.
        score: Add this label's probability, whichever label wins. It can be repeated.
        keep: Write only the rows given this label or, with --min-confidence, those where it is at
            least that likely. It can be repeated.
        keep_top: Keep this share of all rows, such as 10%: those that score best for --keep.
        min_score: Keep the rows that reach this threshold, which --keep-top printed.
        rest: Where the rows go that --keep leaves out.
        prefix: What the names of the new columns start with.
    """
    from dragpush.inputs.documents import as_texts
    from dragpush.model import contents_of, load, predictor_of
    from dragpush.prediction.columns import predictions, request_for, sentences

    if bool(say) == bool(files):
        raise DragpushError('After the model, give either files to sort or --say "a text".')
    if say and (output or keep):
        raise DragpushError("--say prints its answer. Use -o and --keep only with files.")
    if rest and not keep:
        raise DragpushError("--rest takes the rows that --keep leaves out. Add --keep LABEL.")
    rules = keep_top, min_score, min_confidence or precision
    if rules[:2] != (None, None) and (not keep or rules.count(None) != 2):
        raise DragpushError(
            "--keep-top and --min-score rank the rows for --keep LABEL. Give that with one of "
            "them, and no --min-confidence or --precision."
        )
    best_share = None if keep_top is None else _share(keep_top)
    threads = checked_threads(threads)
    to_folder = bool(output and (output.endswith(("/", os.sep)) or Path(output).is_dir()))
    if scheduler and not to_folder:
        raise DragpushError("With --scheduler, each worker writes its own files. Add -o FOLDER/.")
    classifier = load(model)
    least = parameters.min_confidences(min_confidence)
    request = request_for(classifier, top, score, least, precision, keep, prefix, min_score)
    if (levels := predictor_of(classifier).thresholds(None, precision)) is not None:
        notices.warning("That precision takes a confidence of %.4g.", levels[0])
    origin = contents_of(classifier).origin
    if (origin.guessed or origin.chosen) and not origin.precisions:
        notices.warning(
            "Nothing has measured this model: its confidence ranks, but is no probability."
        )
    if say:
        columns, _, unknown, _ = predictions(classifier, as_texts(say), request, threads)
        show(*map(one_line, sentences(columns)))
        _notice_unknown(unknown)
        return

    from dragpush.prediction.shards import predict_shards
    from dragpush.prediction.streams import predict_files
    from dragpush.tables.reading import Batches

    targets = [Path(output or "-"), *filter(None, [rest])]
    destinations = list(map(destination_for, targets))
    if to_folder:
        with parameters.cluster_at(scheduler) as cluster, progress_bars():
            if cluster:  # whose workers have folders of their own
                files, targets = tuple(map(Path.absolute, files)), list(map(Path.absolute, targets))
            job = model, files, reading or Reading(), text, request, targets, threads, best_share
            counts, shards, resumed = predict_shards(
                classifier, *job, cluster.map if cluster else None
            )
        earlier = f", {resumed:,} of them in an earlier run" if resumed else ""
        notices.warning("Sorted %s%s.", counted(shards, "file"), earlier)
    else:
        if rest and rest.resolve() == targets[0].resolve():
            raise DragpushError("The kept rows and the rest would mix. Give --rest another name.")
        for target, option in zip(targets, ("-o", "--rest"), strict=False):
            check_destination(target, [model, *files], option)
        # Bars would be drawn over the rows.
        with nullcontext() if emit in destinations and sys.stdout.isatty() else progress_bars():
            batches = Batches(files, reading, emit in destinations, text or origin.columns.text)
            counts = predict_files(
                classifier, batches, text, request, destinations, threads, best_share
            )

    if keep:
        notices.warning("Kept %s of %s.", f"{counts.kept:,}", counted(counts.rows, "row"))
    kept_and_rest = counts.kept, counts.rows - counts.kept
    for rows, destination in zip(kept_and_rest, destinations, strict=False):
        notice_written(rows, destination)
    if counts.skipped:
        notices.warning("Skipped %s in all.", counted(counts.skipped, "bad row"))
    _notice_unknown(counts.unknown)
    if (drift := predictor_of(classifier).drift(counts.traffic)) and drift.detected:
        notices.warning("%s To see how good the answers are, label a sample and evaluate.", drift)


def _share(given: str) -> float:
    with suppress(ValueError):
        share = float(given.strip().removesuffix("%").replace(",", "."))
        share /= 100 if "%" in given else 1
        if 0 < share < 1 or (share == 1 and "%" in given):
            return share
    raise DragpushError(f'--keep-top takes a share of the rows, such as 10% or 0.1, not "{given}".')


def _notice_unknown(texts: int) -> None:
    if texts:
        notices.warning(
            "No label for %s with no word that the model knows.", counted(texts, "text")
        )
