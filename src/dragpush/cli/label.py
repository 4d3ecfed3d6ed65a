"""dragpush label"""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dragpush.cli import parameters
from dragpush.cli.serve import listen, require_extra, run_app
from dragpush.cli.terminal import check_destination, progress_bars
from dragpush.errors import DragpushError, counted, notices


def label(
    *files: parameters.DataFile,
    output: Annotated[Path, Parameter(alias="-o")] = Path("labelled.csv"),
    names: parameters.NamesFile = None,
    encoder: parameters.EncoderName = None,
    multilabel: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    text: parameters.TextColumns = (),
    port: int = 8000,
    reading: parameters.FileOptions = None,
    threads: parameters.Threads = None,
) -> None:
    """Label a pile of text in the browser, starting with the texts that teach the most.

    Run it again to go on. For example:
      dragpush label pile.csv --names queues.txt --encoder english -o labelled.csv

    Args:
        output: Where each mark is saved at once. It is valid input for train. The model is saved
            beside it.
        multilabel: Give each text any number of labels.
        port: 0 takes any free one.
    """
    require_extra("label", "encoder,serve" if encoder else "serve")
    from dragpush.labelling.desk import Desk
    from dragpush.labelling.marks import MarksFile
    from dragpush.labelling.state import Labelling
    from dragpush.server.labelling import create_app
    from dragpush.storage.atomic import locked
    from dragpush.tables.names_file import read_names
    from dragpush.tables.outputs import check_kind

    if Path("-") in (*files, output):
        raise DragpushError("label reads its files again when it goes on, so give it files, not -.")
    inputs, model = [*files, *filter(None, [names])], output.with_suffix(".dragpush")
    check_destination(output, inputs)
    check_kind(model, "a model", inputs)
    with locked(output, waits=False):
        listener, address = listen("127.0.0.1", port)
        with progress_bars():
            given = read_names(names) if names else {}
            file = MarksFile(output, files, reading, text)
            marks, random_rows = file.read()
            multilabel |= any(isinstance(mark, list) for mark in marks.values())
            options = {"encoder": encoder, "multilabel": multilabel, "threads": threads}
            labelling = Labelling(file.texts, given, query=None, **options)
            labelling.restore(marks, random_rows)
            command = shlex.join(
                map(str, ["dragpush", "predict", model, *files, "-o", "sorted.csv"])
            )
            app = create_app(Desk(labelling, file, model, command))
        if marks:
            notices.warning("Going on from %s in %s.", counted(len(marks), "mark"), output)
        notices.warning("Label the texts at %s (Ctrl-C stops it; every mark is saved).", address)
        has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if sys.stderr.isatty() and has_screen:
            import webbrowser

            webbrowser.open(address)
        run_app(app, listener)
