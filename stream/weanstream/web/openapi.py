"""What an endpoint is, and the OpenAPI description of a table of them."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, Literal, NamedTuple, get_type_hints

import msgspec

from weanstream.web.answers import Problem
from weanstream.web.briefing import File
from weanstream.web.views import Views

_FAILURES = {
    400: "A parameter is wrong.",
    401: "The server has a token, and the request does not.",
    404: "There is no such event.",
    503: "The stored state cannot be read now.",
}
_WRITE_FAILURES = {
    403: "The request comes from a page of another origin.",
    404: "There is no such event, or the post is not stored.",
    409: "The event or the group holds as many labels as it can.",
    413: "The body is too long.",
    415: "The body is not declared as JSON.",
    429: "Too many writes; try again in a second.",
}


class Endpoint(NamedTuple):
    path: str
    view: Callable[[Views, Any], msgspec.Struct]
    summary: str
    method: Literal["get", "post"] = "get"
    """A post's query is its body."""

    @property
    def query(self) -> Any:
        return get_type_hints(self.view)["query"]

    @property
    def answer(self) -> Any:
        return get_type_hints(self.view)["return"]


def _parameters(query: type) -> list[dict[str, Any]]:
    schema = msgspec.json.schema_components([query])[1][query.__name__]
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": shape}
        for name, shape in schema["properties"].items()
    ]


def openapi(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    kinds = [Problem, *(each.answer for each in endpoints if each.answer is not File)]
    kinds += [each.query for each in endpoints if each.method == "post"]
    shapes, schemas = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )

    def response(description: str, kind: type) -> dict[str, Any]:
        if kind is File:
            return {"description": description, "content": {"*/*": {}}}
        schema = shapes[kinds.index(kind)]
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        name, failures = endpoint.path.removeprefix("/api/").replace("/", "_"), _FAILURES
        if endpoint.method == "post":
            name, failures = f"post_{name}", failures | _WRITE_FAILURES
            asked: Any = {"requestBody": {**response("", endpoint.query), "required": True}}
        else:
            asked = {"parameters": _parameters(endpoint.query)}
        paths.setdefault(endpoint.path, {})[endpoint.method] = {
            "operationId": name,
            "summary": endpoint.summary,
            **asked,
            "responses": {
                "200": response("The answer.", endpoint.answer),
                **{str(status): response(text, Problem) for status, text in failures.items()},
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "weanstream", "version": version("weanstream")},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
