from flask import Blueprint, current_app, render_template
from flask.typing import ResponseReturnValue

from fusion.operations import backing_up, disk
from fusion.operations.diagnostics import STATES
from fusion.store import backups, files
from fusion.web import replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part

routes = Blueprint("diagnostics", __name__, url_prefix="/diagnostics")
routes.add_app_template_filter(disk.readable, "size")

_PARTS = "system/parts.html"


@live_page(routes, "")
def show() -> Page:
    vitals, kept = current_app.extensions["monitor"].vitals(), backing_up.kept()
    regions: Regions = {
        "vitals": part(_PARTS, "vitals", vitals),
        "queue": part(_PARTS, "queue", vitals.queue, STATES),
        "space": part(_PARTS, "space", disk.space()),
        "backups": part(_PARTS, "backups", backups.every(), backing_up.failure(), kept, files.backup_folder()),
    }
    return Page("system/diagnostics.html", chosen_project(), regions, everywhere=True)


@routes.get("/disk")
def disk_use() -> str:
    return render_template("system/disk.html", project=chosen_project(), uses=disk.by_project())


@routes.post("/backups")
def back_up() -> ResponseReturnValue:
    return replies.stay(f"Backed up {disk.readable(backing_up.back_up().size)}.")
