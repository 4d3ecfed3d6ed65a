"""Real processes on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
from contextlib import contextmanager, suppress

COMMAND = [sys.executable, "-m", "dragpush"]


class Terminal:
    def __init__(self, process, screen):
        self.process, self.screen = process, screen

    def press(self, keys):
        os.write(self.screen, keys.encode())

    def read(self, until=None):
        shown = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while not (until and until.encode() in shown):
                assert select.select([self.screen], [], [], 120)[0], f"stuck after {shown}"
                if not (chunk := os.read(self.screen, 4096)):
                    break
                shown += chunk
        return shown.decode()


@contextmanager
def terminal(*arguments):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([*COMMAND, *arguments], env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)


def on_terminal(*arguments):
    with terminal(*arguments) as running:
        return running.read()
