"""The read-only JSON API, and its OpenAPI description, from one table."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple, get_type_hints

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weanstream.errors import SettingError, WeanstreamError
from weanstream.web.answers import Problem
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


def _route(endpoint: _Endpoint, views: Views) -> Route:
    query_type, shared = endpoint.query, SharedAnswers()

    def answer(request: Request) -> Response:
        try:
            query = msgspec.convert(dict(request.query_params), query_type, strict=False)
            body = shared.get(
                msgspec.json.encode(query), lambda: msgspec.json.encode(endpoint.view(views, query))
            )
            return json_response(msgspec.Raw(body))
        except (msgspec.ValidationError, SettingError) as error:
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
    (failure, *answers), schemas = msgspec.json.schema_components(
        [Problem, *(endpoint.answer for endpoint in _ENDPOINTS)],
        ref_template="#/components/schemas/{name}",
    )

    def response(description: str, schema: object) -> dict[str, Any]:
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    failures = {str(status): response(text, failure) for status, text in _FAILURES.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "weanstream", "version": version("weanstream")},
        "paths": {
            endpoint.path: {
                "get": {
                    "operationId": endpoint.path.removeprefix("/api/"),
                    "summary": endpoint.summary,
                    "parameters": _parameters(endpoint.query),
                    "responses": {"200": response("The answer.", answer), **failures},
                }
            }
            for endpoint, answer in zip(_ENDPOINTS, answers, strict=True)
        },
        "security": [{"token": []}, {}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
