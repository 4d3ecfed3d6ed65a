"""The `dragpush` process."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

_INTERRUPTED = 130
_GRACE_SECONDS = 0.6


def main() -> NoReturn:
    """Run the command line, and end the process with its exit status."""
    try:
        _stop_soon_after_a_signal()
        # Imports and rows make many objects and no garbage, and each collection goes over them all.
        gc.set_threshold(200_000, 50, 100)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # they would spin, and get no work
        from dragpush.cli import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    # All output is flushed. Taking Numba and the data apart would only add to the wait.
    os._exit(status)


def _stop_soon_after_a_signal() -> None:
    """Python notices Ctrl-C only between its own steps, and a library call can be a long step."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while reader.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_GRACE_SECONDS)
        from dragpush.storage.atomic import remove_drafts

        remove_drafts()
        with suppress(OSError):
            os.write(2, b"\x1b[?25h\n" * os.isatty(2) + b"dragpush: interrupted.\n")  # the cursor
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    main()
