"""dragpush serve"""

import socket

from dragpush.cli.parameters import ModelFile
from dragpush.errors import DragpushError, notices


def serve(model: ModelFile, /, *, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer requests over HTTP, with a page to try a text.

    For example:
      dragpush serve tickets.dragpush --port 8000
      curl localhost:8000/predict -d '{"texts": ["I was charged twice"]}'

    Args:
        host: The address to listen on. With any other, other machines get in without a password.
        port: 0 takes any free one.
    """
    try:
        import uvicorn

        from dragpush.server import create_app
    except ModuleNotFoundError:
        raise DragpushError(
            "serve needs an extra. In a clone, run: pip install '.[serve]'"
        ) from None
    from dragpush.model import load

    classifier = load(model)
    classifier.explain("load the kernels before the first request")
    app = create_app(classifier, local_only=host in ("127.0.0.1", "localhost", "::1"))
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (")[0].rstrip(".")
        raise DragpushError(
            f"Cannot listen on {host}:{port}: {cause}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    notices.warning("Serving on http://%s:%d (Ctrl-C stops it).", address, port)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
