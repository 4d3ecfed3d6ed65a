"""dragpush serve"""

import hashlib
import os
import signal
import socket
import threading
from io import BytesIO
from typing import Any

from dragpush.cli.parameters import ModelFile
from dragpush.errors import DragpushError, needs_extra, notices

_GRACE_SECONDS = 3.5  # for requests under way, once the process is told to stop


def serve(model: ModelFile, /, *, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer requests over HTTP, with a page to try a text.

    For example:
      dragpush serve tickets.dragpush --port 8000
      curl localhost:8000/predict -d '{"texts": ["I was charged twice"]}'

    Args:
        host: The address to listen on. With any other, other machines get in without a password.
        port: 0 takes any free one.
    """
    require_extra("serve")
    from dragpush.model import Model
    from dragpush.server.serving import create_app
    from dragpush.storage.model_file import is_model, model_from

    with model.open("rb") as file:  # once, so that the checksum is that of the model in memory
        start = file.read(1024)
        saved = start + (file.read() if is_model(start) else b"")
    classifier = Model(model_from(BytesIO(saved), str(model)))
    checksum = hashlib.sha256(saved).hexdigest()
    del saved
    for use in (classifier.explain, classifier.predict):
        use("load the kernels before the first request")
    classifier.predict("", min_confidence=0)
    name = os.fsencode(model.name).decode(errors="replace")
    app = create_app(classifier, name, checksum, host in ("127.0.0.1", "localhost", "::1"))
    listener, address = listen(host, port)
    notices.warning("Serving on %s (Ctrl-C stops it).", address)
    run_app(app, listener)


def require_extra(command: str, extras: str = "serve") -> None:
    """Say how to install the server's libraries, if they are missing."""
    try:
        import fastapi_offline  # noqa: F401
        import prometheus_client  # noqa: F401
        import uvicorn  # noqa: F401
    except ModuleNotFoundError:
        raise DragpushError(needs_extra(command, extras)) from None


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and its address for a browser."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (")[0].rstrip(".")
        raise DragpushError(
            f"Cannot listen on {host}:{port}: {cause}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def run_app(app: Any, listener: socket.socket) -> None:
    """Answer requests until the process is told to stop. To a server, SIGTERM is no failure."""
    import uvicorn

    from dragpush.storage.atomic import remove_drafts

    def give_up(number: int) -> None:
        remove_drafts()
        os._exit(0 if number == signal.SIGTERM else 128 + number)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: Any) -> None:
            if self.should_exit and sig == signal.SIGINT:
                give_up(sig)
            # Neither a stalled client nor a long prediction may hold the process up.
            deadline = threading.Timer(_GRACE_SECONDS, give_up, [sig])
            deadline.daemon = True
            deadline.start()
            super().handle_exit(sig, frame)

    signal.set_wakeup_fd(-1)  # other commands get less time
    server = Server(uvicorn.Config(app, log_level="warning", access_log=False))
    signal.signal(signal.SIGTERM, server.handle_exit)  # uvicorn raises it again once it has stopped
    server.run([listener])
