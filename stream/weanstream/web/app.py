"""The web application: the page's files, the API, metrics and health checks, behind one guard."""

from collections.abc import Collection
from pathlib import Path

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weanstream.errors import WeanstreamError
from weanstream.web.access import Access, is_loopback
from weanstream.web.api import api_routes, problem
from weanstream.web.metrics import BUSIEST, EventMetrics
from weanstream.web.views import Views

STATIC = Path(__file__).with_name("static")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"]
        public = path in ("/", "/healthz", "/readyz") or path.startswith("/static/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if public else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        answer = self._refusal(Request(scope), public) or self._app
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request, public: bool) -> Response | None:
        # With no token, any web site could read the API by pointing its own name at loopback.
        if self._access.token is None and not is_loopback(_host(request)):
            return problem(421, "without a token, this server answers only as localhost")
        if public or self._access.admits(request.headers.get("authorization", "")):
            return None
        refusal = problem(401, "send the server's token as `Authorization: Bearer TOKEN`")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def _host(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _http_problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = problem(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


def build_app(
    views: Views,
    access: Access,
    watched: Collection[str] = (),
    busiest: int = BUSIEST,
    worker: Collector | None = None,
) -> Starlette:
    """`worker` has the metrics of one that runs in this process."""
    collectors = [EventMetrics(views, watched, busiest), *filter(None, [worker])]

    def metrics(request: Request) -> Response:
        return Response(
            b"".join(map(generate_latest, collectors)), media_type=CONTENT_TYPE_PLAIN_0_0_4
        )

    def ready(request: Request) -> Response:
        try:
            views.state.fingerprint()
        except WeanstreamError:
            return PlainTextResponse("the stored state cannot be read\n", 503)
        return PlainTextResponse("ok\n")

    async def alive(request: Request) -> Response:
        # Not on a thread: they may all be waiting for Redis.
        return PlainTextResponse("ok\n")

    async def page(request: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    # Compressing the chart library takes longer than sending it over loopback.
    compression = [] if is_loopback(access.host) else [Middleware(GZipMiddleware, compresslevel=4)]
    return Starlette(
        routes=[
            Route("/", page),
            Mount("/static", StaticFiles(directory=STATIC)),
            *api_routes(views),
            Route("/metrics", metrics),
            Route("/healthz", alive),
            Route("/readyz", ready),
        ],
        middleware=[Middleware(_Guard, access), *compression],
        exception_handlers={HTTPException: _http_problem},
    )
