"""A view asks for what it needs by naming it: `body: Schema`, `query: Schema` and `project: Project`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import request
from werkzeug.routing import Rule

from fusion.api import exchange, uploads
from fusion.inputs import Input

View = Callable[..., Any]


def declared(view: View, rule: Rule) -> dict[str, Any]:
    """The annotations of those three parameters, unless the address supplies one of the same name."""
    names = {"body", "query", "project"} - rule.arguments
    return {name: annotation for name, annotation in view.__annotations__.items() if name in names}


def supplying(view: View, wanted: dict[str, Any]) -> View:
    @wraps(view)
    def supply(**arguments: Any) -> Any:
        body = None
        if wanted.get("body") is bytes:
            arguments["body"] = request.get_data()
        elif "body" in wanted:
            is_form = uploads.are_sent_to(view) or uploads.are_needed_by(view)
            body = uploads.fields(wanted["body"]) if is_form else exchange.body()
        if "project" in wanted:
            arguments["project"] = exchange.project(body)
        if "query" in wanted:
            arguments["query"] = wanted["query"].parse(request.args.to_dict())
        if body is not None:  # One that is no Input comes as a dictionary, for its verb to check.
            is_input = isinstance(wanted["body"], type) and issubclass(wanted["body"], Input)
            arguments["body"] = wanted["body"].parse(body) if is_input else body
        return view(**arguments)

    return supply
