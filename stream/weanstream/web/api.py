"""The read-only JSON API, and its OpenAPI description, from one table."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple, get_type_hints

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weanstream.errors import InputError, SettingError, WeanstreamError
from weanstream.web.answers import Problem
from weanstream.web.briefing import File, briefing, briefing_file
from weanstream.web.sharing import SharedAnswers
from weanstream.web.views import UnknownEventError, Views


class _Endpoint(NamedTuple):
    path: str
    view: Callable[[Views, Any], msgspec.Struct]
    summary: str

    @property
    def query(self) -> Any:
        return get_type_hints(self.view)["query"]

    @property
    def answer(self) -> Any:
        return get_type_hints(self.view)["return"]


_ENDPOINTS = (
    _Endpoint("/api/events", Views.listing, "Events: those with a firing alert, then trending."),
    _Endpoint(
        "/api/event",
        Views.detail,
        "One event's timeline, over a `span` or from `start` to `end`, with its alerts and splits.",
    ),
    _Endpoint(
        "/api/reasons",
        Views.explanation,
        "The words and posts behind each emotion, in the windows that start from `start` and "
        "before `end`. With no `end`, in one window; with no `start`, in the whole event.",
    ),
    _Endpoint(
        "/api/network",
        Views.network,
        "One event's word network: the latest, or one of sampled posts from `start` to `end`.",
    ),
    _Endpoint("/api/briefing", briefing, "One event's briefing, with the posts behind its words."),
    _Endpoint("/api/briefing/file", briefing_file, "The same, as a file to save."),
)
_FAILURES = {
    400: "A parameter is wrong.",
    401: "The server has a token, and the request does not.",
    404: "There is no such event.",
    503: "The stored state cannot be read now.",
}


def json_response(body: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, media_type="application/json")


def problem(status: int, reason: object) -> Response:
    return json_response(Problem(str(reason)), status)


def _file_response(file: Any) -> Response:
    saved_as = {"Content-Disposition": f'attachment; filename="{file.name}"'}
    return Response(file.content, headers=saved_as, media_type=file.media_type)


def _route(endpoint: _Endpoint, views: Views) -> Route:
    query_type, is_file, shared = endpoint.query, endpoint.answer is File, SharedAnswers()

    def answer(request: Request) -> Response:
        try:
            query = msgspec.convert(dict(request.query_params), query_type, strict=False)
            if is_file:
                return _file_response(endpoint.view(views, query))
            body = shared.get(
                msgspec.json.encode(query), lambda: msgspec.json.encode(endpoint.view(views, query))
            )
            return json_response(msgspec.Raw(body))
        except (msgspec.ValidationError, SettingError, InputError) as error:
            return problem(400, error)
        except UnknownEventError as error:
            return problem(404, error)
        except WeanstreamError as error:
            return problem(503, error)

    return Route(endpoint.path, answer)


def api_routes(views: Views) -> list[Route]:
    description = Route("/api/openapi.json", lambda _: json_response(openapi()))
    return [*(_route(endpoint, views) for endpoint in _ENDPOINTS), description]


def _parameters(query: type) -> list[dict[str, Any]]:
    schema = msgspec.json.schema_components([query])[1][query.__name__]
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": shape}
        for name, shape in schema["properties"].items()
    ]


def openapi() -> dict[str, Any]:
    kinds = [Problem, *(each.answer for each in _ENDPOINTS if each.answer is not File)]
    shapes, schemas = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )

    def response(description: str, kind: type) -> dict[str, Any]:
        if kind is File:
            return {"description": description, "content": {"*/*": {}}}
        schema = shapes[kinds.index(kind)]
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    failures = {str(status): response(text, Problem) for status, text in _FAILURES.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "weanstream", "version": version("weanstream")},
        "paths": {
            endpoint.path: {
                "get": {
                    "operationId": endpoint.path.removeprefix("/api/").replace("/", "_"),
                    "summary": endpoint.summary,
                    "parameters": _parameters(endpoint.query),
                    "responses": {"200": response("The answer.", endpoint.answer), **failures},
                }
            }
            for endpoint in _ENDPOINTS
        },
        "security": [{"token": []}, {}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
