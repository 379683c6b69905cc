"""The pages of routines and their runs. The form is in `routine_form`."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.devices import address
from fusion.harness import transcript
from fusion.routines import authoring, documents, overview, runs, steps, triggers
from fusion.routines.models import Progress, Routine, Trigger
from fusion.routines.schemas import RoutineChanges
from fusion.text import clipped, printable
from fusion.web import replies
from fusion.web.pages import Feed, Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

RUNS_A_PAGE = 30

routes = Blueprint("routines", __name__, url_prefix="/routines")
routes.add_app_template_global(steps.headline, "step_headline")
routes.add_app_template_global(documents.next_times, "next_times")
_PARTS = "routines/parts.html"


@live_page(routes, "")
def index() -> Page:
    project = required_project()
    built_in = overview.built_in(project)
    regions: Regions = {
        "routines": part(_PARTS, "listing", overview.listing(project)),
        "built-in": part(_PARTS, "built_in", built_in, overview.turned_off(built_in), project),
    }
    return Page("routines/index.html", project, regions, subject="")


@live_page(routes, "/<int:routine_id>")
def show(routine_id: int) -> Page:
    routine = authoring.find(routine_id, deleted_too=True)
    found = overview.history(routine, after=exchange.number("after"), limit=RUNS_A_PAGE + 1)
    lacks_secret = routine.trigger == Trigger.WEBHOOK and not routine.deleted and not triggers.secret_of(routine.id)
    regions: Regions = {
        "routine-head": part(_PARTS, "head", routine),
        "routine-about": part(_PARTS, "about", routine, lacks_secret),
        "routine-runs": part(_PARTS, "history", found[:RUNS_A_PAGE], len(found) > RUNS_A_PAGE),
    }
    return Page("routines/show.html", routine.project, regions, lambda: {"routine": routine}, subject="")


@live_page(routes, "/<int:routine_id>/runs/<int:run_id>")
def show_run(routine_id: int, run_id: int) -> Page:
    routine = authoring.find(routine_id, deleted_too=True)
    run = runs.find(routine, run_id)
    (seen,) = overview.seen(routine.project, [run])
    regions: Regions = {
        "run-head": part(_PARTS, "run_head", routine, seen, transcript.usage(run.subject)),
        "run-steps": Feed(tuple(part(_PARTS, "step_result", each, seen) for each in run.steps())),
    }

    def context() -> dict[str, object]:
        return {"routine": routine, "payload": printable(clipped(run.payload_text, runs.PAYLOAD_KEPT))}

    return Page("routines/run.html", routine.project, regions, context, run.subject)


@routes.post("/<int:routine_id>/trigger")
def trigger(routine_id: int) -> ResponseReturnValue:
    run = triggers.by_hand(routine_id)
    return replies.stay(f"Skipped. {run.reason}") if run.status == Progress.SKIPPED else replies.go(run.path)


@routes.post("/<int:routine_id>/<any(enable, disable):verb>")
def switch(routine_id: int, verb: str) -> ResponseReturnValue:
    authoring.change(routine_id, RoutineChanges(enabled=verb == "enable"))
    return replies.stay()


@routes.post("/<int:routine_id>/<any(restore, dismiss):verb>")
def act(routine_id: int, verb: str) -> ResponseReturnValue:
    {"restore": authoring.restore, "dismiss": authoring.dismiss}[verb](routine_id)
    return replies.stay()


@routes.post("/<int:routine_id>/delete")
def delete(routine_id: int) -> ResponseReturnValue:
    authoring.delete(routine_id)
    return replies.stay("Deleted.", undo=Undo(url_for(".act", routine_id=routine_id, verb="restore")))


@routes.post("/<int:routine_id>/runs/<int:run_id>/cancel")
def cancel(routine_id: int, run_id: int) -> ResponseReturnValue:
    runs.cancel(authoring.find(routine_id), run_id)
    return replies.stay()


@routes.app_template_global()
def webhook_address(routine: Routine) -> str:
    return (address.public() or request.host_url.rstrip("/")) + routine.webhook_path
