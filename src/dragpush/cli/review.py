"""dragpush review"""

import os
import sys
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli.parameters import FileOptions, TextColumns, Threads
from dragpush.cli.search import Language, index_of, split_query
from dragpush.cli.terminal import check_destination, one_line, progress_bars, show, visible
from dragpush.errors import DragpushError, counted

_MARKS = {"y": True, "n": False, "s": None}
_UNDO, _QUIT = "u", ("q", "\x04", "")
_LONGEST_SHOWN = 2000


def review(
    *files_and_query: str,
    output: Annotated[Path, Parameter(alias="-o")] = Path("marks.csv"),
    text: TextColumns = (),
    language: Language = "english",
    reading: FileOptions = None,
    threads: Threads = None,
) -> None:
    """Go through a pile of documents, the likeliest to be relevant first.

    Press y, n, s to skip, u to undo, or q. Run it again to go on. For example:
      dragpush review tickets.csv "charged twice" -o marks.csv

    Args:
        files_and_query: One or more data files, and then the query to start from.
        output: Where each mark is saved at once. It is valid input for train.
    """
    from dragpush.labelling.review import next_row, read_marks, write_marks
    from dragpush.tables import datasets
    from dragpush.tables.reading import Batches

    files, query = split_query(files_and_query)
    if Path("-") in (*files, output):
        raise DragpushError("review needs the terminal, so give it files and not -.")
    check_destination(output, files)
    with progress_bars():
        texts = datasets.unlabelled(Batches(files, reading), text)
        index = index_of(texts, language, threads)
    strings = texts.strings()
    marks = read_marks(output, strings, query)

    with closing(_keys()) as keys:
        next(keys)
        while (row := next_row(index, query, marks)) is not None:
            found, body = sum(map(bool, marks.values())), strings[row].replace("\r\n", "\n")
            show(
                f"\n── row {row + 1} ── {found} relevant in {len(marks)} of {len(index):,} ──",
                visible(body[:_LONGEST_SHOWN]) + " …" * (len(body) > _LONGEST_SHOWN),
                "Relevant? [y]es [n]o [s]kip [u]ndo [q]uit",
            )
            key = next(key for key in keys if key in (*_MARKS, _UNDO, *_QUIT))
            if key in _QUIT:
                break
            if key in _MARKS:
                marks[row] = _MARKS[key]
            elif marks:
                marks.popitem()
            write_marks(marks, strings, query, output)
    found, seen = sum(map(bool, marks.values())), counted(len(marks), "document")
    show(one_line(f"{found} relevant in {seen}; the marks are in {output}."))


def _keys() -> Generator[str, None, None]:
    """Each key as it is pressed, after one blank that says the terminal is ready."""
    if sys.platform == "win32":
        import msvcrt

        yield ""
        yield from iter(lambda: msvcrt.getwch().lower().replace("\x03", "q"), None)
    else:
        import termios
        import tty

        before = termios.tcgetattr(0) if os.isatty(0) else None
        try:
            if before:
                tty.setcbreak(0)
            yield ""
            while True:
                yield os.read(0, 1).decode("latin-1").lower()
        finally:
            if before:
                termios.tcsetattr(0, termios.TCSADRAIN, before)
