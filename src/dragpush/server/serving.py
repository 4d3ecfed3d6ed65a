"""A model behind HTTP."""

import re
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from msgspec.structs import astuple
from prometheus_client import generate_latest
from starlette.requests import ClientDisconnect

from dragpush.decision.answers import spell_out
from dragpush.errors import DragpushError
from dragpush.inputs.labels import Label
from dragpush.model import Model, contents_of, predictor_of
from dragpush.server.monitoring import Monitor
from dragpush.server.schema import (
    MAX_BODY_BYTES,
    MAX_EXPLAINED_BYTES,
    DriftReport,
    Explained,
    ExplainRequest,
    ExplainResponse,
    Health,
    Prediction,
    PredictRequest,
    PredictResponse,
    documented,
)
from dragpush.server.static import add_page
from dragpush.version import VERSION

_ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})")
_QUICK_BYTES = 4096  # so little work that a hop to a thread would take longer
_MOST_SHOWN, _RUNNERS_UP = 12, 3  # labels on the page

Body = TypeVar("Body")


class _DirectRoute(APIRoute):
    """Documented by FastAPI, but called without its dependency injection, which takes longer
    than a prediction."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def create_app(model: Model, name: str, checksum: str, local_only: bool = True) -> FastAPI:
    """The web app of the model from that file. With `local_only` it refuses other host names, so
    that a web page cannot reach it by pointing its own name at this machine."""
    app: FastAPI = FastAPIOffline(
        title="dragpush",
        summary="Sorts text into categories. No route asks for a password.",
        version=VERSION,
        redoc_url=None,
    )
    if local_only:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]"])
    predictor, labels = predictor_of(model), model.labels
    monitor = Monitor(predictor, name, checksum)
    quick = 0 if contents_of(model).joint else _QUICK_BYTES  # an encoder would hold up the others

    def predict(asked: PredictRequest) -> PredictResponse:
        """A label and its confidence for each text."""
        texts, k = [text or "" for text in asked.texts], asked.top
        thresholds = predictor.thresholds(asked.min_confidence, asked.precision)
        answers, tops = predictor.answers_and_top(texts, k)
        sure, suggested = answers.labels, [None] * len(texts)
        if thresholds is not None:
            sure, doubtful = answers.split(thresholds)
            withheld = spell_out(doubtful, labels, model.multilabel)
            suggested = [None if each == [] else each for each in withheld]
        monitor.add(texts, answers, withheld=len(answers.labels.ids) - len(sure.ids))
        given = spell_out(sure, labels, model.multilabel)
        confidence = answers.confidence.tolist()  # msgspec writes NaN as null
        return PredictResponse(list(map(Prediction, given, confidence, suggested, tops)))

    def explain(asked: ExplainRequest) -> ExplainResponse:
        """The words for and against each text's best label, or the label named."""
        found = (model.explain(text, asked.label) for text in asked.texts)
        return ExplainResponse([Explained(*astuple(e), e.highlights()) for e in found])  # type: ignore[call-arg]

    def try_out(asked: ExplainRequest) -> dict[str, Any]:
        # The page has its own route, because half-typed texts would look like drift.
        return {"results": [_for_the_page(model, text) for text in asked.texts]}

    def add(path: str, work: Callable[[Any], Any], kind: type, limit: int, reply: Any) -> None:
        async def timed(request: Request) -> Response:
            start, status = time.perf_counter(), 500
            try:
                response, status = await _answer(request, kind, work, limit, quick), 200
            except HTTPException as refusal:
                status = refusal.status_code
                raise
            finally:
                monitor.seconds(path, status).observe(time.perf_counter() - start)
            return response

        app.router.add_api_route(
            path,
            timed,
            methods=["POST"],
            name=work.__name__,
            description=work.__doc__,
            include_in_schema=bool(reply),
            openapi_extra=reply and documented(reply, kind, limit),
            route_class_override=_DirectRoute,
        )

    add("/predict", predict, PredictRequest, MAX_BODY_BYTES, PredictResponse)
    app.routes.insert(0, app.routes.pop())  # routes are tried in order
    add("/explain", explain, ExplainRequest, MAX_EXPLAINED_BYTES, ExplainResponse)
    add("/try", try_out, ExplainRequest, MAX_EXPLAINED_BYTES, None)

    @app.get("/health", openapi_extra=documented(Health))
    async def health() -> Response:
        """Which model is served, and whether its traffic has drifted."""
        drift = monitor.drift()
        report = DriftReport(**vars(drift), summary=str(drift)) if drift else None
        return _json(Health("ok", name, checksum, labels, model.multilabel, report))

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Requests, labels and drift, for Prometheus."""
        return Response(generate_latest(monitor.registry), media_type="text/plain; version=0.0.4")

    add_page(app, "serve.html")
    return app


def _for_the_page(model: Model, text: str) -> dict[str, Any]:
    """Each label that the text gets, with its reasons; then the next ones."""
    count = min(len(predictor_of(model).labels(text, None)[1]), _MOST_SHOWN)

    def with_reasons(label: Label, probability: float) -> dict[str, Any]:
        explanation = model.explain(text, label)
        sides = explanation.strongest(5)
        largest = max((abs(each.value) for side in sides for each in side), default=1)
        favouring, opposing = ([(c.text, c.value / largest) for c in side] for side in sides)
        words = {
            "favouring": favouring,
            "opposing": opposing,
            "highlights": explanation.highlights(),
        }
        return {"label": label, "probability": probability, **words}

    top = model.top(text, count + _RUNNERS_UP)
    return {"given": [with_reasons(*pair) for pair in top[:count]], "others": top[count:]}


async def _answer(
    request: Request, kind: type[Body], work: Callable[[Body], object], limit: int, quick: int
) -> Response:
    """The body is read here, not by FastAPI, to stop at the limit and to parse faster."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"The body is over {limit:,} bytes. Send less at a time.")
        asked = msgspec.json.decode(_mended(body), type=kind)
        result = work(asked) if len(body) <= quick else await run_in_threadpool(work, asked)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect) as error:
        raise HTTPException(422, f'{error}. Send JSON such as {{"texts": ["hello"]}}.') from None
    except DragpushError as error:
        raise HTTPException(422, str(error)) from None
    return _json(result)


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


def _mended(body: bytearray) -> bytes | bytearray:
    """Half an emoji, as a text that was cut short may end in, becomes the replacement character."""
    if b"\\ud" not in body and b"\\uD" not in body:
        return body
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], body)
