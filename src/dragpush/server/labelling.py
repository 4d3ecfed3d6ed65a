"""The labelling page and its routes, for this machine's browser alone."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from pydantic import BaseModel

from dragpush.errors import DragpushError
from dragpush.labelling.desk import Desk
from dragpush.server.static import add_page


class _Marking(BaseModel):
    row: int
    label: str | list[str] | None
    before: str | list[str] | None = None  # the row's mark as the page showed it


class _Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # which escapes half an emoji


def create_app(desk: Desk) -> FastAPI:
    """The page's web app. Other sites can neither read from it nor write to it."""
    app = FastAPI(openapi_url=None, default_response_class=_Json)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        # A browser names the page behind every POST, and that page cannot lie about it.
        own = f"http://{request.headers.get('host')}"
        if request.method != "GET" and request.headers.get("origin", own) != own:
            return _Json({"detail": "Only the labelling page itself may do that."}, 403)
        try:
            response = await answer(request)
        except DragpushError as error:
            response = _Json({"detail": str(error)}, 422)
        except OSError as error:
            response = _Json({"detail": f"Cannot write {error.filename}: {error.strerror}."}, 500)
        response.headers["Cache-Control"] = "no-store"
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])

    @app.post("/mark", response_model=None)
    def mark(marking: _Marking) -> Any:
        return desk.mark(marking.row, marking.label, marking.before)  # type: ignore[arg-type]

    for name in ("view", "progress", "search", "marked"):
        app.add_api_route(f"/{name}", getattr(desk, name), response_model=None)
    for name in ("undo", "save_model"):
        app.add_api_route(f"/{name}", getattr(desk, name), response_model=None, methods=["POST"])
    add_page(app, "label.html")
    return app
