"""Reading a request and shaping a reply, the same way on every route."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlencode

from flask import Response, jsonify, request
from pydantic_core import from_json
from typing_extensions import TypedDict

from fusion.errors import BadInput
from fusion.store import projects
from fusion.store.projects import Project

USUAL_LIMIT = 200
HIGHEST_LIMIT = 1000
HIGHEST_NUMBER = 2**53

Row = TypeVar("Row")

# What a view's return annotation can say, beside a plain shape. The OpenAPI document is read from it.
Shape = TypeVar("Shape")
Created = tuple[Shape, Literal[201]]
Accepted = tuple[Shape, Literal[202]]
Download = Annotated[Response, "A file's own bytes, of whatever media type."]


class Json(Response, Generic[Shape]):
    """For JSON that is already written, or that needs headers."""

    default_mimetype = "application/json"


class Paged(Json[Shape]):
    pass


class Text(Response):
    default_mimetype = "text/plain"


class EventStream(Response, Generic[Shape]):
    default_mimetype = "text/event-stream"


class Error(TypedDict):
    """A sentence that says what to do next, and a code in UPPER_SNAKE for programs."""

    error: str
    code: str


def body() -> dict[str, Any]:
    """No body at all counts as an empty object."""
    try:
        data = from_json(request.get_data().decode("utf-8-sig").strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(f"The body is not JSON in UTF-8: {error}.", "BAD_JSON") from None
    if not isinstance(data, dict):
        raise BadInput("The body must be a JSON object.", "BAD_JSON")
    return data


def project(data: dict[str, Any] | None = None) -> Project:
    """The project that `projectId` names, in the query or in `data`, from which it is removed."""
    in_body = data.pop("projectId", None) if data else None
    return projects.pick(request.args.get("projectId") or in_body)


def number(name: str, default: int = 0, lowest: int = 0, highest: int = HIGHEST_NUMBER) -> int:
    given = request.args.get(name) or str(default)
    if not (given.isascii() and given.isdigit() and len(given) < 20 and lowest <= int(given) <= highest):
        raise BadInput(f"{name} must be a whole number from {lowest} to {highest}.")
    return int(given)


def flag(name: str) -> bool:
    given = request.args.get(name, "false").lower()
    if given not in ("true", "1", "", "false", "0"):
        raise BadInput(f"{name} must be true or false.")
    return given in ("true", "1", "")


def limit() -> int:
    return number("limit", USUAL_LIMIT, 1, HIGHEST_LIMIT)


def paged(items: Sequence[Shape], positions: Sequence[int]) -> Paged[Shape]:
    """Give one item more than `limit()`, if there is one: it shows that another page follows."""
    response: Paged[Shape] = Paged(jsonify(items[: limit()]).data)
    if len(items) > limit():
        query = urlencode({**request.args, "after": positions[limit() - 1]})
        response.headers["Link"] = f'<{request.path}?{query}>; rel="next"'
    return response


def paged_by_offset(read: Callable[[int, int], Sequence[Row]], render: Callable[[Row], Shape]) -> Paged[Shape]:
    """For rows that have no id: `after` counts them. `read` is given how many to skip, and the most to return."""
    start = number("after")
    rows = read(start, limit() + 1)
    return paged([render(row) for row in rows], range(start + 1, start + len(rows) + 1))


def refusal(message: str, code: str, status: int) -> Response:
    response = jsonify(Error(error=message, code=code))
    response.status_code = status
    return response
