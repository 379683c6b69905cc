"""Plugins' own addresses, under /api/plugins/ID."""

import json
from typing import Any

from markupsafe import Markup

from fusion.errors import FusionError
from fusion.plugins import marks
from fusion.plugins.instance import Failed, Instance
from fusion.plugins.views import Request, Response, Toast

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_FUSIONS_OWN = ("", "enable", "disable", "reload", "settings", "static")


def of(instance: Instance) -> dict[str, Any]:
    """Each is a rule that leads to its mark."""
    from werkzeug.routing import Map, Rule

    found = {}
    for mark in instance.marked(marks.Route):
        if mark.method not in METHODS or not mark.path.startswith("/") or mark.path.split("/")[1] in _FUSIONS_OWN:
            taken = ", ".join(f"/{each}" for each in _FUSIONS_OWN)
            raise Failed(f"The route {mark.method} {mark.path} needs a usual method, and a path other than {taken}.")
        found[f"{mark.method} {mark.path}"] = Rule(mark.path, methods=[mark.method], endpoint=mark)
    Map(found.values(), strict_slashes=False, merge_slashes=False)  # Each rule keeps it.
    return found


def answer(instance: Instance, path: str, request: Request) -> Response | Toast:
    """Raises werkzeug's 404 or 405 where no route matches."""
    from werkzeug.exceptions import NotFound

    if not (rule := next(iter(instance.offered["routes"].values()), None)):
        raise NotFound
    mark, variables = rule.map.bind("").match(path, request.method)
    work = instance.bound(mark, request=request, **variables)
    what = f"{mark.method} {mark.path}"
    try:
        reply: Response | Toast = instance.guarded(what, lambda: _reply(work()), mark.seconds, allowed=(FusionError,))
    except FusionError as refusal:
        refusal.args = (instance.context.scrubbed(str(refusal)),)
        raise
    return Toast(instance.context.scrubbed(str(reply.message))) if isinstance(reply, Toast) else reply


def _reply(returned: object) -> Response | Toast:
    match returned:
        case Response() | Toast():
            return returned
        case tuple():
            raise TypeError("To give a status, return an sdk.Response or raise sdk.NotFound")
        case None:
            return Response(status=204)
        case Markup():
            return Response(str(returned), content_type="text/html; charset=utf-8")
        case str():
            return Response(returned)
    return Response(json.dumps(returned, allow_nan=False, default=vars), content_type="application/json")
