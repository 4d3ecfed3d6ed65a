"""`predict` on many files, with an output for each. A run that was stopped goes on."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from dragpush.errors import DragpushError, counted, listed, notices, silenced
from dragpush.execution.progress import listening, tracked
from dragpush.execution.threads import map_in_order, usable_cores
from dragpush.model import Model, contents_of
from dragpush.options import Reading
from dragpush.prediction.columns import Request
from dragpush.prediction.manifests import Output, Provenance, outputs_in, provenance_of
from dragpush.prediction.ranking import Selection, selections_for
from dragpush.prediction.streams import RowCounts, predict_rows, total, write_scores
from dragpush.storage.contents import Columns
from dragpush.tables.columns.extraction import pick_text
from dragpush.tables.formats.folders import data_files
from dragpush.tables.reading import Batches, read_source
from dragpush.tables.sheet import Sheet
from dragpush.tables.source import Source
from dragpush.tables.writing import Plan, output_format
from dragpush.version import VERSION

_CORES_PER_SHARD, _MOST_AT_ONCE = 8, 4


class Shard(NamedTuple):
    """One input file, and the outputs that are made from it."""

    source: Path
    outputs: tuple[Output, ...]  # for the rows that are kept, and perhaps for the rest
    selection: Selection | None = None


@dataclass(frozen=True)
class ShardJob:
    """Called with a shard, here or in another process, it writes that shard's outputs."""

    model: Model
    model_digest: str
    columns: Columns
    request: Request
    reading: Reading
    threads: int | None

    def __call__(self, shard: Shard) -> RowCounts:
        provenances, source = self.provenances(shard), Source(shard.source, self.reading)
        drafts = [output.begin(provenance) for output, provenance in provenances.items()]
        counts = self._write(shard, read_source(source), drafts)._replace(skipped=source.skipped)
        for output, provenance in provenances.items():
            output.publish(provenance, counts[:-1], counts.traffic)
        return counts

    def provenances(self, shard: Shard) -> dict[Output, Provenance]:
        """For each of the shard's outputs, all that it depends on."""
        settings: tuple[Any, ...] = (
            VERSION,
            self.model_digest,
            self.columns,
            self.request,
            self.reading,
        )
        settings += shard.selection[1:] if shard.selection else ()
        return {
            output: provenance_of(shard.source, ascii((*settings, role)))
            for output, role in zip(shard.outputs, ("kept", "rest"), strict=False)
        }

    def _write(self, shard: Shard, batches: Iterable[Sheet], drafts: list[Path]) -> RowCounts:
        plan = Plan(keeps_json_style=True, threads=self.threads)
        job = self.columns, self.request, drafts, plan, shard.selection
        return predict_rows(self.model, batches, *job)


class _ScoreJob(ShardJob):
    """The first pass of --keep-top, whose outputs are scores."""

    def _write(self, shard: Shard, batches: Iterable[Sheet], drafts: list[Path]) -> RowCounts:
        with silenced():  # the second pass has the same notices
            job = self.columns, self.request, drafts[0], self.threads
            return write_scores(self.model, batches, *job)


# Like the built-in `map`. The results may come in any order.
Mapper = Callable[[ShardJob, list[Shard]], Iterable[RowCounts]]


class ShardOutcome(NamedTuple):
    """What a run over many files did."""

    counts: RowCounts
    shards: int
    resumed: int  # of those, the ones that an earlier run had finished


def predict_shards(
    model: Model,
    model_file: Path,
    paths: Sequence[Path],
    reading: Reading,
    text: Sequence[str],
    request: Request,
    folders: Sequence[Path],
    threads: int | None,
    best_share: float | None = None,
    map_shards: Mapper | None = None,
) -> ShardOutcome:
    """Predict each unfinished file. Kept rows go to the first folder, and the rest to a second."""
    shards = _shards(paths, folders)
    with silenced(), listening(None):
        first = next(iter(Batches([shard.source for shard in shards], reading)))
    with model_file.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    columns = pick_text(first, text, contents_of(model).origin.columns)
    job = ShardJob(model, digest, columns, request, reading, threads)

    map_shards, scored = map_shards or _map_here, list[RowCounts]()
    if best_share is not None:
        _progress_of(job, shards)  # for its refusals, before the work
        scoring = _ScoreJob(model, digest, columns, Request(keep=request.keep), reading, threads)
        scores = [Shard(shard.source, (shard.outputs[0].scores,)) for shard in shards]
        scored, waiting, _ = _progress_of(scoring, scores)
        scored += tracked("Scoring files", map_shards(scoring, waiting), len(waiting))
        scored = [RowCounts(traffic=each.traffic) for each in scored]  # the next pass has the rest
        selections = selections_for([each.outputs[0].path for each in scores], best_share)
        shards = [s._replace(selection=own) for s, own in zip(shards, selections, strict=True)]

    done, waiting, outdated = _progress_of(job, shards)
    if outdated:
        notices.warning(
            "Replacing %s whose model, options or input have changed.", counted(outdated, "output")
        )
    wanted = {output for shard in shards for output in shard.outputs}
    if others := [o.path for folder in folders for o in outputs_in(folder) if o not in wanted]:
        notices.warning(
            "Left as an earlier run made them, from other files: %s.", listed(others, 3)
        )
    fresh = tracked("Sorting files", map_shards(job, waiting), len(waiting))
    return ShardOutcome(total([*scored, *done, *fresh]), len(shards), len(done))


def _map_here(job: ShardJob, shards: list[Shard]) -> Iterable[RowCounts]:
    """Several at once, because one thread unpacks a file, and because each has a slow start."""
    cores = job.threads or usable_cores()
    return map_in_order(
        job, shards, min(cores, 2 + cores // _CORES_PER_SHARD, _MOST_AT_ONCE), ahead=len(shards)
    )


def _progress_of(job: ShardJob, shards: list[Shard]) -> tuple[list[RowCounts], list[Shard], int]:
    """The counts of the shards that are finished, the other shards, and the outdated outputs."""
    done, waiting, outdated = [], [], 0
    for shard in shards:
        current = []
        for output, provenance in job.provenances(shard).items():
            output.check_free_for(provenance)
            if (manifest := output.manifest()) and manifest.provenance == provenance:
                current.append(RowCounts._make([*manifest.counts, manifest.traffic]))
            elif manifest:
                outdated += 1
        if len(current) == len(shard.outputs):
            done.append(current[0])
        else:
            waiting.append(shard)
    return done, waiting, outdated


def _shards(paths: Sequence[Path], folders: Sequence[Path]) -> list[Shard]:
    _check_folders(paths, folders)
    sources: dict[Path, Path] = {}  # by the name of the output
    for path in paths:
        files = data_files(path) if path.is_dir() else [path]
        if str(path) == "-" or not files:
            raise DragpushError(
                f"{path} is not a table or a folder of tables, so it has no output of its own. "
                "Give -o the name of a file."
            )
        for file in files:
            output_format(file)
            name = file.relative_to(path if path.is_dir() else path.parent)
            if name in sources:
                raise DragpushError(
                    f"{sources[name]} and {file} would both go to {folders[0] / name}. "
                    "Name a folder that holds them both, or sort them in separate runs."
                )
            sources[name] = file
    return [
        Shard(file, tuple(Output(folder, name) for folder in folders))
        for name, file in sources.items()
    ]


def _check_folders(paths: Sequence[Path], folders: Sequence[Path]) -> None:
    for folder in folders:
        if folder.exists() and not folder.is_dir():
            raise DragpushError(
                f"{folder} is a file. With an output for each input, name a folder."
            )
    for inner, outer in [*permutations(folders, 2), *((f, p) for f in folders for p in paths)]:
        if inner.resolve().is_relative_to(outer.resolve()):
            raise DragpushError(
                f"What is written to {inner} would mix with the files of {outer}. "
                "Name a folder outside it."
            )
