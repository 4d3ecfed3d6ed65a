"""Folders: of data files, or of documents with a sub-folder for each label."""

from pathlib import Path

from dragpush.files.decoding import decode, encoding_of
from dragpush.files.formats import FORMATS, decompressed, extension_of
from dragpush.files.sheet import Sheet
from dragpush.options import Reading
from dragpush.runtime.errors import counted, listed, notices


def files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden files and markers such as _SUCCESS or __MACOSX."""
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


def read_folder(folder: Path, reading: Reading) -> Sheet:
    files = files_in(folder)
    sorted_files = [path for path in files if path.parent != folder]
    rows, binary = [], []
    for path in files:
        data = decompressed(path.read_bytes(), str(path))
        if encoding := reading.encoding or encoding_of(data):
            *parents, _ = path.relative_to(folder).parts
            rows.append((str(path), decode(data, encoding, str(path)), next(iter(parents), None)))
        else:
            binary.append(path)
    _notice_skipped(binary, "no text")
    headings = ["file", "text", "label"][: 3 if sorted_files else 2]
    columns = [[row[place] for row in rows] for place in range(len(headings))]
    return Sheet(str(folder), "csv", headings, columns, named=False)


def _notice_skipped(paths: list[Path], why: str) -> None:
    if paths:
        notices.warning(
            "Skipped %s with %s: %s.", counted(len(paths), "file"), why, listed(paths, 3)
        )
