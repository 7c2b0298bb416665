"""The JSON API, from one table."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weanstream.errors import InputError, SettingError, WeanstreamError
from weanstream.labelling.stored import FullError
from weanstream.web import labels
from weanstream.web.answers import Problem
from weanstream.web.briefing import File, briefing, briefing_file
from weanstream.web.openapi import Endpoint, openapi
from weanstream.web.sharing import SharedAnswers
from weanstream.web.views import UnknownEventError, Views
from weanstream.web.writes import WriteGuard

_ENDPOINTS = (
    Endpoint("/api/events", Views.listing, "Events: those with a firing alert, then trending."),
    Endpoint(
        "/api/event",
        Views.detail,
        "One event's timeline, over a `span` or from `start` to `end`, with its alerts and splits.",
    ),
    Endpoint(
        "/api/reasons",
        Views.explanation,
        "The words and posts behind each emotion, in the windows that start from `start` and "
        "before `end`. With no `end`, in one window; with no `start`, in the whole event.",
    ),
    Endpoint(
        "/api/network",
        Views.network,
        "One event's word network: the latest, or one of sampled posts from `start` to `end`.",
    ),
    Endpoint("/api/briefing", briefing, "One event's briefing, with the posts behind its words."),
    Endpoint("/api/briefing/file", briefing_file, "The same, as a file to save."),
    Endpoint("/api/labels", labels.labels, "One event's labels."),
    Endpoint("/api/labels", labels.save, "Give a stored post a label, or remove it.", "post"),
    Endpoint("/api/labels/draw", labels.draw, "The next random posts of an event to label."),
    Endpoint("/api/labels/file", labels.sheet, "Labels as a sheet, for `train` or `--labels`."),
)


def json_response(body: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, media_type="application/json")


def problem(status: int, reason: object) -> Response:
    return json_response(Problem(str(reason)), status)


def _file_response(file: Any) -> Response:
    saved_as = {"Content-Disposition": f'attachment; filename="{file.name}"'}
    return Response(file.content, headers=saved_as, media_type=file.media_type)


def _handled(work: Callable[[], Response]) -> Response:
    try:
        return work()
    except (msgspec.DecodeError, UnicodeError, SettingError, InputError) as error:
        return problem(400, error)
    except (UnknownEventError, labels.UnknownPostError) as error:
        return problem(404, error)
    except FullError as error:
        return problem(409, error)
    except WeanstreamError as error:
        return problem(503, error)


def _read_route(endpoint: Endpoint, views: Views, shared: SharedAnswers) -> Route:
    query_type, is_file = endpoint.query, endpoint.answer is File

    def answer(request: Request) -> Response:
        query = msgspec.convert(dict(request.query_params), query_type, strict=False)
        if is_file:
            return _file_response(endpoint.view(views, query))
        question = endpoint.path, msgspec.json.encode(query)
        body = shared.get(question, lambda: msgspec.json.encode(endpoint.view(views, query)))
        return json_response(msgspec.Raw(body))

    return Route(endpoint.path, lambda request: _handled(partial(answer, request)))


def _write_route(endpoint: Endpoint, views: Views, shared: SharedAnswers) -> Route:
    decoder, guard = msgspec.json.Decoder(endpoint.query), WriteGuard()

    def write(body: bytes) -> Response:
        written = endpoint.view(views, decoder.decode(body))
        shared.forget()
        return json_response(written)

    async def answer(request: Request) -> Response:
        return await run_in_threadpool(_handled, partial(write, await guard.body(request)))

    return Route(endpoint.path, answer, methods=["POST"])


def api_routes(views: Views) -> list[Route]:
    route, shared = {"get": _read_route, "post": _write_route}, SharedAnswers()
    description = Route("/api/openapi.json", lambda _: json_response(openapi(_ENDPOINTS)))
    return [*(route[each.method](each, views, shared) for each in _ENDPOINTS), description]
