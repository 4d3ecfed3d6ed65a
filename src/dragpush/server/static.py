"""Serves the pages that come with the package."""

from importlib.resources import files

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


def add_page(app: FastAPI, name: str) -> None:
    """Serve that page at the root, and its styles and scripts under /pages."""
    folder = files("dragpush") / "pages"
    page = (folder / name).read_text("utf-8")

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=_HEADERS)

    app.mount("/pages", StaticFiles(directory=str(folder)))
