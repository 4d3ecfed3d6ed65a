"""The command line. Each command imports the library only when it runs, so help is instant."""

import logging
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from dragpush.cli import (
    audit,
    compare,
    compile,
    evaluate,
    example,
    explain,
    info,
    label,
    predict,
    review,
    search,
    serve,
    train,
    update,
)
from dragpush.cli.terminal import Notices, say
from dragpush.errors import DragpushError, notices
from dragpush.version import VERSION

app = App(
    name="dragpush",
    help="""Sort text into categories, learned from labelled examples.

Try it:
  dragpush example
  dragpush train tickets.csv -o tickets.dragpush
  dragpush evaluate tickets.dragpush test.csv
  dragpush predict tickets.dragpush --say "I was charged twice"
""",
    version=VERSION,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., None]] = [
    train.train,
    predict.predict,
    evaluate.evaluate,
    explain.explain,
    update.update,
    audit.audit,
    compare.compare,
    label.label,
    search.search,
    review.review,
    info.info,
    serve.serve,
    compile.compile,
    example.example,
]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. A user's mistake is a line, not a traceback."""
    handler = Notices(logging.INFO)
    notices.addHandler(handler)
    try:
        app(list(arguments), exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        error.verbose = False
        say(f"dragpush: {' '.join(str(error).split())} See --help.")
        return 2
    except DragpushError as error:
        say(f"dragpush: {error}")
    except BrokenPipeError:  # the reader has all it wants, as with `| head`
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"dragpush: {place}{error.strerror or error}.")
    except MemoryError:
        say("dragpush: out of memory. Use less data, or keep fewer terms with --min-df 2.")
    except KeyboardInterrupt:
        say("dragpush: interrupted.")
        return 130
    else:
        return 0
    finally:
        notices.removeHandler(handler)
    return 1
