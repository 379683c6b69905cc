"""The OpenAPI document, read from the route table and from each view's docstring and annotations."""

import inspect
import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from importlib.metadata import version
from itertools import product
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from flask import Flask, Response
from werkzeug.routing import Rule

from fusion.api import exchange, hooks, parameters, uploads
from fusion.api.openapi.components import Components, Json
from fusion.text import camel

_VARIABLE = re.compile(r"<(?:(?P<converter>\w+)(?:\((?P<options>.*?)\))?:)?(?P<name>\w+)>")
_PROJECT_ID = {"type": "string", "description": "A project's id, name or path. Not needed when there is only one."}
_PAGING = {
    "limit": {"type": "integer", "minimum": 1, "maximum": exchange.HIGHEST_LIMIT, "default": exchange.USUAL_LIMIT},
    "after": {
        "type": "integer",
        "minimum": 0,
        "maximum": exchange.HIGHEST_NUMBER,
        "description": "As `Link` gives it.",
    },
}
_LINK = {"description": 'The next page, as `<ADDRESS>; rel="next"`. The last has none.', "schema": {"type": "string"}}
_BYTES = {"type": "string", "format": "binary"}
_REFUSALS = {
    "4XX": "400 bad input, 401 no token, 403 a foreign host or origin, 404 not found, 409 wrong state, 413 too large.",
    "5XX": "Fusion failed, or a service that it asked.",
}
_TOO_LONG = {"description": "The address is too long. The web server itself says so.", "content": {"text/html": {}}}


def document(app: Flask, is_open_to_all: Callable[[str], bool]) -> Json:
    components = Components()
    paths: dict[str, Json] = {}
    for rule in (rule for rule in app.url_map.iter_rules() if _is_described(rule)):
        for path, method in product(_paths(rule), sorted((rule.methods or set()) - {"HEAD", "OPTIONS"})):
            view = app.view_functions[rule.endpoint]
            paths.setdefault(path, {})[method.lower()] = {
                "operationId": camel("_".join(re.findall(r"[a-z0-9]+", f"{method} {_words(path)}".lower()))),
                **_operation(rule, view, components),
                **({"security": []} if is_open_to_all(rule.rule) or hooks.is_signed(view) else {}),
            }
    error = {"application/json": {"schema": components.of(exchange.Error)}}
    refusals = {f"Error{status}": {"description": text, "content": error} for status, text in _REFUSALS.items()}
    refusals["Error414"] = _TOO_LONG
    token = {"type": "http", "scheme": "bearer", "description": "`fusion token` prints it."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Fusion", "version": version("fusion-board")},
        "servers": [{"url": "/"}],
        "security": [{"token": []}],
        "paths": dict(sorted(paths.items())),
        "components": {"schemas": components.finish(), "responses": refusals, "securitySchemes": {"token": token}},
    }


def _is_described(rule: Rule) -> bool:
    """A plugin's routes are its own to describe."""
    return rule.rule.startswith("/api/") and not rule.endpoint.startswith("plugin_routes.")


def _paths(rule: Rule) -> Iterator[str]:
    """A part that is one of a few words makes a path for each."""

    def spellings(part: str) -> list[str]:
        if (found := _VARIABLE.fullmatch(part)) and found["converter"] == "any":
            return re.findall(r"[\w.-]+", found["options"])
        return [_VARIABLE.sub(lambda each: f"{{{camel(each['name'])}}}", part)]

    return map("/".join, product(*map(spellings, rule.rule.split("/"))))


def _words(path: str) -> str:
    return re.sub(r"{(\w+)}", lambda name: re.sub("(?=[A-Z])", " ", f"by {name[1]}"), path.removeprefix("/api"))


def _operation(rule: Rule, view: parameters.View, components: Components) -> Json:
    wanted, returned = parameters.declared(view, rule), view.__annotations__.get("return", Response)
    kind: object = get_origin(returned)
    summary, _, description = (inspect.getdoc(view) or "").partition("\n\n")
    refusals = {status: {"$ref": f"#/components/responses/Error{status}"} for status in ("414", *_REFUSALS)}
    operation: Json = {
        "tags": [rule.endpoint.partition(".")[0].removeprefix("api_")],
        "summary": summary,
        "description": description,
        "parameters": [*_in_path(rule), *_in_query(wanted, kind is exchange.Paged)],
        "requestBody": "body" in wanted and _request_body(wanted["body"], view, components),
        "responses": dict(_responses(returned, components)) | refusals,
    }
    return {name: value for name, value in operation.items() if value}


def _in_path(rule: Rule) -> Iterator[Json]:
    for found in _VARIABLE.finditer(rule.rule):
        if found["converter"] != "any":
            schema = {"type": "integer" if found["converter"] == "int" else "string"}
            yield {"name": camel(found["name"]), "in": "path", "required": True, "schema": schema}


def _in_query(wanted: dict[str, Any], is_paged: bool) -> Iterator[Json]:
    own = Components.inline(wanted["query"]) if "query" in wanted else {}
    fields = ({"projectId": _PROJECT_ID} if "project" in wanted else {}) | own.get("properties", {})
    for name, schema in (fields | _PAGING if is_paged else fields).items():
        about = {"description": schema["description"]} if "description" in schema else {}
        yield {"name": name, "in": "query", "required": name in own.get("required", ()), **about, "schema": schema}


def _request_body(shape: Any, view: parameters.View, components: Components) -> Json:
    if shape is bytes:
        return {"required": True, "content": {"application/octet-stream": {"schema": _BYTES}}}
    own = Components.inline(shape)
    if uploads.are_needed_by(view):
        return {"required": True, "content": _form(own, "files")}
    content = {"application/json": {"schema": components.of(shape, "validation")}}
    return {"required": "required" in own, "content": content | (_form(own) if uploads.are_taken_by(view) else {})}


def _form(own: Json, *also_required: str) -> Json:
    fields = own["properties"] | {"files": {"type": "array", "items": _BYTES}}
    required = [*own.get("required", ()), *also_required]
    return {uploads.MULTIPART: {"schema": {"type": "object", "properties": fields, "required": required}}}


def _responses(returned: Any, components: Components, status: str = "200") -> Iterator[tuple[str, Json]]:
    kind, arguments = get_origin(returned) or returned, get_args(returned)
    if kind is tuple:
        for code in get_args(arguments[1]) if get_origin(arguments[1]) is Literal else ["2XX"]:
            yield from _responses(arguments[0], components, str(code))
    elif kind in (Union, UnionType) and any(get_origin(each) is tuple for each in arguments):
        for each in arguments:
            yield from _responses(each, components)
    else:
        response: Json = {"description": HTTPStatus(int(status)).phrase if status.isdigit() else "Success"}
        if kind is exchange.Paged:
            response["headers"] = {"Link": _LINK}
        if status != "204":
            response["content"] = _content(returned, components)
        yield status, response


def _content(returned: Any, components: Components) -> Json:
    kind, arguments = get_origin(returned) or returned, get_args(returned)
    if returned is exchange.Download:
        return {"*/*": {"schema": _BYTES}}
    if not (isinstance(kind, type) and issubclass(kind, Response)):
        return {"application/json": {"schema": components.of(returned)}}
    if kind is Response:
        return {"*/*": {}}
    schema = components.of(arguments[0] if arguments else str)
    if kind is exchange.Paged:
        schema = {"type": "array", "items": schema}
    if kind is exchange.EventStream:  # OpenAPI 3.2 calls this itemSchema.
        return {kind.default_mimetype: {"schema": {"type": "string"}, "x-dataSchema": schema}}
    return {str(kind.default_mimetype): {"schema": schema}}
