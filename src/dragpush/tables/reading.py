"""The one way in for data files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dragpush.errors import DragpushError, notices
from dragpush.execution.progress import report
from dragpush.options import Reading
from dragpush.tables.decoding import Text
from dragpush.tables.extensions import FORMATS, extension_of
from dragpush.tables.formats.csv_dialects import looks_delimited
from dragpush.tables.formats.delimited import read_delimited, read_plain
from dragpush.tables.formats.documents import as_batches, documents_in, mail_in, refuse_unread
from dragpush.tables.formats.fasttext import looks_like_fasttext, read_fasttext
from dragpush.tables.formats.folders import data_files, read_folder
from dragpush.tables.formats.json_records import looks_like_json, read_json
from dragpush.tables.naming import UNNAMED, Naming, by_folder, named_paths
from dragpush.tables.sheet import Sheet, stack
from dragpush.tables.source import Source

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_MAGIC = b"PAR1\x15"  # with the first byte of a page or footer, which text does not have


class Batches:
    """The rows of files and folders, a few megabytes at a time. The path `-` is standard input.

    No batch is empty, and a file's first has `start` 0. If `eager`, a pipe's lines come at once.
    The names of `expected` columns help to tell whether a line alone is a header.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        reading: Reading | None = None,
        eager: bool = False,
        expected: Sequence[str] = (),
    ) -> None:
        if not paths:
            raise DragpushError("Name a file with the text, such as tickets.csv.")
        self._reading, self._eager, self._expected = reading or Reading(), eager, expected
        self.paths: list[Path] = []
        self.namings: list[Naming] = []
        # Columns are chosen from the first file, so those that need a label column lead.
        for path, naming in sorted(named_paths(paths), key=lambda pair: pair[1].is_given):
            tables = data_files(path) if path.is_dir() else []
            self.paths += tables or [path]
            own = tables and not naming.is_given
            self.namings += by_folder(tables, path) if own else [naming] * max(len(tables), 1)

    def __iter__(self) -> Iterator[Sheet]:
        empty: list[str] = []
        any_rows = False
        for sheet in self._with_empty_files():
            any_rows |= bool(len(sheet))
            if len(sheet):
                yield sheet
            else:
                state = "has a header but no rows" if sheet.headings and sheet.named else "is empty"
                empty.append(f"{sheet.source} {state}.")
        if not any_rows:
            raise DragpushError(empty[0])
        for message in empty:
            notices.warning("%s", message)

    def _with_empty_files(self) -> Iterator[Sheet]:
        sizes = [path.stat().st_size if path.is_file() else 0 for path in self.paths]
        done, total = 0, sum(sizes)
        for path, naming, size in zip(self.paths, self.namings, sizes, strict=True):
            source = Source(path, self._reading, self._eager, self._expected)
            if path.is_dir() and not source.is_stdin:
                yield from _numbered(read_folder(path, self._reading), source, naming)
                continue
            for number, sheet in enumerate(read_source(source, naming)):
                if total and (number or len(sizes) > 1):
                    report("Reading files", (done + source.position) / total)
                yield sheet
            done += size


def read_sheets(paths: Sequence[Path], reading: Reading | None = None) -> list[Sheet]:
    """All rows at once, as a sheet for each file that has any. None is dropped later."""
    files: list[list[Sheet]] = []
    for batch in Batches(paths, reading):
        if not batch.start:
            files.append([])
        files[-1].append(replace(batch, reading=replace(batch.reading, skip_bad_rows=False)))
    return list(map(stack, files))


def read_source(source: Source, naming: Naming = UNNAMED) -> Iterator[Sheet]:
    """The batches of one file. If it has no rows, that is one empty batch."""
    with source.opened():
        yield from _numbered(_by_format(source), source, naming)


def _numbered(batches: Iterable[Sheet], source: Source, naming: Naming) -> Iterator[Sheet]:
    """Without the empty batches, unless all are. A reader gives at least one."""
    start = 0
    for batch in batches:
        if len(batch):
            yield replace(batch, start=start, reading=source.reading, naming=naming)
        start += len(batch)
    if not start:
        yield replace(batch, reading=source.reading)


def _by_format(source: Source) -> Iterable[Sheet]:
    named, reading = FORMATS.get(extension_of(source.path)), source.reading
    if extension_of(source.path) == ".spacy":
        raise DragpushError(
            f"{source.name} is in spaCy's own format, which dragpush does not read. Write each "
            'document\'s "text" and "cats" as a line of JSON.'
        )
    if source.head and (named == "parquet" or source.head.startswith(_PARQUET_MAGIC)):
        from dragpush.tables.formats.parquet import read_parquet

        return read_parquet(source)
    if source.head and (named in ("xlsx", "ods") or source.head.startswith(_WORKBOOK_MAGIC)):
        from dragpush.tables.formats.workbooks import read_workbook

        return [read_workbook(source)]

    if not named and (messages := mail_in(source)) is not None:
        return as_batches(source.name, messages)
    text = Text(source)
    if named in ("json", "jsonl") or (not named and looks_like_json(text.opening)):
        return read_json(text)
    if not named and not reading.separator:
        if (documents := documents_in(text)) is not None:
            return as_batches(source.name, documents)
        refuse_unread(text)
        if looks_like_fasttext(text.opening):
            return read_fasttext(text)
        if not (reading.header or looks_delimited(text.opening, source.expected)):
            return read_plain(text)
    return read_delimited(text, tabs=named == "tsv")
