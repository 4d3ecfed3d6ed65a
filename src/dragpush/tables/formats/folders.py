"""Folders: of data files, or of documents with a sub-folder for each label."""

from collections.abc import Iterator
from pathlib import Path

from dragpush.errors import counted, listed, notices
from dragpush.options import Reading
from dragpush.tables.decoding import decode, encoding_of
from dragpush.tables.extensions import FORMATS, extension_of
from dragpush.tables.sheet import Sheet
from dragpush.tables.source import Source, batched


def files_in(folder: Path) -> list[Path]:
    """The folder's files at any depth, without hidden ones and markers such as _SUCCESS."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.name not in ("_SUCCESS", "Thumbs.db", "desktop.ini")
        and not any(
            part.startswith((".", "__MACOSX", "~$")) for part in path.relative_to(folder).parts
        )
    )


def data_files(folder: Path) -> list[Path]:
    """The folder's tables, if that is what it mainly holds."""
    files = files_in(folder)
    tables = [path for path in files if extension_of(path) in FORMATS]
    if 2 * len(tables) < len(files):
        return []
    _notice_skipped(sorted(set(files) - set(tables)), "no table")
    return tables


def read_folder(folder: Path, reading: Reading) -> Iterator[Sheet]:
    """Batches with a row for each document, labelled with the name of its sub-folder."""
    files = files_in(folder)
    is_sorted = any(path.parent != folder for path in files)
    headings = ["file", "text", "label"][: 3 if is_sorted else 2]
    for rows in batched(_documents(folder, files, reading), lambda row: len(row[0]) + len(row[1])):
        columns = [[row[place] for row in rows] for place in range(len(headings))]
        yield Sheet(str(folder), "csv", headings, columns, named=False)


def _documents(
    folder: Path, files: list[Path], reading: Reading
) -> Iterator[tuple[str, str, str | None]]:
    binary = []
    for path in files:
        source = Source(path, reading)
        with source.opened():
            data = b"".join(source.chunks())
        if encoding := reading.encoding or encoding_of(data):
            *parents, _ = path.relative_to(folder).parts
            yield str(path), decode(data, encoding, str(path)), next(iter(parents), None)
        else:
            binary.append(path)
    _notice_skipped(binary, "no text")


def _notice_skipped(paths: list[Path], why: str) -> None:
    if paths:
        notices.warning(
            "Skipped %s with %s: %s.", counted(len(paths), "file"), why, listed(paths, 3)
        )
