"""The form of a routine. Every button sends all of it, so none loses what has been typed, and only Save stores it."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.cron import Cron, proper_zone, zones
from fusion.errors import BadInput
from fusion.routines import authoring, documents, steps
from fusion.routines.models import Routine
from fusion.routines.schemas import MOST_STEPS, NewRoutine, RoutineChanges
from fusion.routines.steps import KINDS, Step
from fusion.store.projects import Project
from fusion.text import camel
from fusion.web import replies
from fusion.web.pages import part, required_project

routes = Blueprint("routine_form", __name__, url_prefix="/routines")

_PARTS = "routines/form_parts.html"
_PLAIN = ("name", "overlap", "missedRuns", "trusted")
_NEW = {"name": "", "type": "cron", "cron": "0 9 * * MON-FRI", "timezone": "", "overlap": "", "missedRuns": "skip"}


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    default: object
    options: tuple[str, ...]


@routes.get("/new")
def new() -> str:
    return _page(required_project(), None, _NEW, [{"type": "command"}])


@routes.get("/<int:routine_id>/edit")
def edit(routine_id: int) -> str:
    routine = authoring.find(routine_id)
    shown = documents.routine(routine)
    return _page(routine.project, routine, {**_NEW, **shown, **shown["trigger"]}, routine.steps)


@routes.post("/new")
@routes.post("/<int:routine_id>/edit")
def send(routine_id: int | None = None) -> ResponseReturnValue:
    routine = authoring.find(routine_id) if routine_id else None
    project = routine.project if routine else required_project()
    given = {**_NEW, **replies.form_fields()}
    written = _steps_in(given)
    try:
        if given.get("do", "save") == "save":
            return _saved(*_save(project, routine, given, written))
        written, moved = _rearranged(written, *given["do"].partition(" ")[::2])
    except BadInput as error:
        if request.htmx:
            raise
        return _page(project, routine, given, written, problem=str(error)), 400
    if request.htmx:
        return part(_PARTS, "swapped_steps", written, moved)
    return _page(project, routine, given, written, moved=moved)


@routes.get("/times")
def times() -> str:
    return cron_preview(request.args.get("cron", ""), request.args.get("timezone", ""))


@routes.app_template_global()
def cron_preview(expression: str, timezone: str) -> str:
    cron = Cron(expression, proper_zone(timezone))
    try:
        return part("routines/parts.html", "times", cron, documents.next_times(cron))
    except BadInput as error:
        return part(_PARTS, "problem", str(error))


@routes.app_template_global()
def step_controls(kind: str) -> list[Control]:
    """The main text first, then the kind's other fields, then those that every step has."""
    if kind not in KINDS:
        return []
    fields, controls = KINDS[kind].schema.model_fields, []
    for name in (*KINDS[kind].own_fields, *list(Step.model_fields)[1:]):
        field = fields[name]
        default = "" if field.is_required() or field.default is None else field.default
        options = tuple(each.value for each in type(default)) if isinstance(default, Enum) else ()
        controls.append(Control(camel(name), field.title or name.replace("_", " ").capitalize(), default, options))
    return controls


def _steps_in(given: dict[str, str]) -> list[dict[str, Any]]:
    """A field is named for its step, as in `step-2-timeout`."""
    found: dict[str, dict[str, Any]] = {}
    for name, value in given.items():
        prefix, _, field = name.rpartition("-")
        if prefix.startswith("step-") and value:
            found.setdefault(prefix, {"type": ""})[field] = value
    return list(found.values())[: MOST_STEPS + 1]


def _rearranged(written: list[dict[str, Any]], action: str, which: str) -> tuple[list[dict[str, Any]], int]:
    """Also the number of the step that gets the focus."""
    if action == "add":
        if len(written) >= MOST_STEPS:
            raise BadInput(f"A routine can have {MOST_STEPS} steps.")
        return [*written, {"type": steps.kind_of(which).name}], len(written) + 1
    index = next((index for index in range(len(written)) if str(index + 1) == which), None)
    if index is None:
        return written, 0
    others = written[:index] + written[index + 1 :]
    place = max(index + (1 if action == "down" else -1), 0)
    if action != "remove":
        others.insert(place, written[index])
    return others, place + 1


def _save(
    project: Project, routine: Routine | None, given: dict[str, str], written: list[dict[str, Any]]
) -> tuple[Routine, str | None]:
    own = {"cron": ("cron", "timezone"), "webhook": ("secret",)}.get(given["type"], ())
    trigger = {name: given[name] for name in ("type", *own) if given.get(name)}
    fields = {**{name: given[name] for name in _PLAIN if given.get(name)}, "trigger": trigger, "steps": written}
    if not routine:
        return authoring.create(project, NewRoutine.parse(fields))
    saved = authoring.change(routine.id, RoutineChanges.parse(fields))
    return authoring.renew_secret(routine.id) if own == ("secret",) and given.get("renew") else saved


def _saved(routine: Routine, made_secret: str | None) -> ResponseReturnValue:
    """A secret is in this reply alone: not in an address, and not in a cookie."""
    if not made_secret:
        return replies.go(url_for("routines.show", routine_id=routine.id))
    if request.htmx:
        return part(_PARTS, "swapped_secret", routine, made_secret)
    return render_template("routines/form.html", project=routine.project, routine=routine, secret=made_secret)


def _page(project: Project, routine: Routine | None, given: Any, written: list[dict[str, Any]], **more: object) -> str:
    context = {"project": project, "routine": routine, "given": given, "written": written, "zones": zones()}
    return render_template("routines/form.html", **context, **more, own_zone=Cron("").zone)


routes.add_app_template_global(KINDS.values, "step_kinds")
