"""The previews page."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api.previews import asked_hostname, listens_on
from fusion.store import settings
from fusion.tasks import configuration
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part
from fusion.web.workbench import chosen_spot
from fusion.workbench import launching, preview_commands, previews

routes = Blueprint("previews", __name__, url_prefix="/workbench/previews")

_PARTS = "workbench/preview_parts.html"


@live_page(routes, "")
def show() -> Page:
    spot = chosen_spot()
    preview, command = previews.at(spot), settings.of(spot.project).preview_command
    regions: Regions = {
        "preview": part(_PARTS, "state", spot, preview, command),
        "preview-log": part(_PARTS, "log", preview),
        "other-previews": part(_PARTS, "others", [each for each in previews.running.every() if each is not preview]),
    }
    return Page(
        "workbench/previews.html",
        spot.project,
        regions,
        lambda: {
            "spot": spot,
            "command": command,
            "suggested": "" if command else preview_commands.suggest(spot.project),
            "sandboxed": launching.is_sandboxed(spot),
            "idle_minutes": previews.IDLE_SECONDS // 60,
        },
        subject="preview",
    )


@routes.post("")
def start() -> ResponseReturnValue:
    previews.start(chosen_spot(), listens_on())
    return replies.stay()


@routes.post("/command")
def save_command() -> ResponseReturnValue:
    spot = chosen_spot()
    configuration.change_settings(spot.project, {"previewCommand": replies.form_fields().get("command", "")})
    if preview := previews.at(spot):
        preview.restart()
    else:
        previews.start(spot, listens_on())
    return replies.go(url_for(".show", projectId=spot.project.id, task=request.args.get("task")))


@routes.get("/<preview_id>/open")
def enter(preview_id: str) -> ResponseReturnValue:
    return redirect(previews.running.find(preview_id).gateway.entrance(asked_hostname()), 303)


@routes.post("/<preview_id>/restart")
def restart(preview_id: str) -> ResponseReturnValue:
    previews.running.find(preview_id).restart()
    return replies.stay()


@routes.post("/<preview_id>/stop")
def stop(preview_id: str) -> ResponseReturnValue:
    previews.stop(previews.running.find(preview_id))
    return replies.stay()
