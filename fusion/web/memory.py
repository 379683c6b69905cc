"""The memory's pages and forms."""

from functools import partial
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.errors import FusionError
from fusion.memory import chores, memory, names, notes, shapes
from fusion.memory.backends.protocol import Changed
from fusion.memory.schemas import MemoryContent, NewMemoryNote, ReadVersion
from fusion.store.projects import Project
from fusion.tasks import writings
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part, required_project

DAYS_A_PAGE = 7

routes = Blueprint("memory", __name__)
_PARTS = "memory/parts.html"


@live_page(routes, "/memory")
def show() -> Page:
    """Without a file, `view=notes` shows the latest days together."""
    project = required_project()
    name = None if request.args.get("view") == "notes" else names.checked(request.args.get("file") or names.LONG_TERM)
    try:
        contents = part(_PARTS, "contents", project, name, **_contents(memory.of(project), name))
    except FusionError as error:
        contents = part(_PARTS, "problem", str(error))
    regions: Regions = {
        "memory-contents": contents,
        "memory-jobs": part(_PARTS, "jobs", project, chores.states(project).values(), notes.stuck(project)),
    }
    return Page("memory/show.html", project, regions, lambda: {"name": name})


def _contents(found: memory.Memory, name: str | None) -> dict[str, Any]:
    files = found.files()
    days = names.daily(files)
    from_here = [each for each in days if each < (request.args.get("before") or "~")]
    return {
        "texts": {each: found.read(each) for each in ([name] if name else from_here[:DAYS_A_PAGE])},
        "has_older": len(from_here) > DAYS_A_PAGE,
        "others": sorted(set(files) - {*days, *names.OWN}),
        "versions": found.versions(name) if name else [],
        "writable": found.backend.writable,
    }


@routes.get("/memory/search")
def search() -> str:
    project, query = exchange.project(), request.args.get("q", "")
    return render_template("memory/search.html", project=project, query=query, found=memory.of(project).search(query))


@routes.get("/memory/edit")
def edit() -> str:
    shown = shapes.file(memory.of(project := exchange.project()), request.args.get("file") or names.LONG_TERM)
    return _editor(project, shown["file"], shown["content"], shown["version"])


@routes.post("/memory")
def save() -> ResponseReturnValue:
    """A refusal shows the editor again, with what was typed."""
    project, given = exchange.project(), MemoryContent.parse(replies.form_fields())
    again = partial(_editor, project, given.file, given.content)
    try:
        memory.of(project).save(given.file, given.content, given.version)
    except Changed:
        now = memory.of(project).read(given.file)
        advice = (
            f"{given.file} was changed while you were writing, so yours is not saved. Saving again does this to it:"
        )
        return again(memory.version_of(now), advice, writings.compared(now, given.content)), 409
    except FusionError as error:
        return again(given.version or "", str(error)), error.status
    return _go_to(project, given.file, "Saved.")


@routes.post("/memory/notes")
def note() -> ResponseReturnValue:
    memory.of(exchange.project()).note(NewMemoryNote.parse(replies.form_fields()).text)
    return replies.stay()


@routes.post("/memory/notes/retry")
def write_notes() -> ResponseReturnValue:
    notes.write_soon(exchange.project().id)
    return replies.stay("Trying again.")


@routes.get("/memory/versions/<int:version_id>")
def version(version_id: int) -> str:
    found = memory.of(project := exchange.project())
    earlier = found.version(version_id)
    now = shapes.file(found, earlier.file)
    changes = writings.compared(earlier.text, now["content"])
    return render_template("memory/version.html", project=project, earlier=earlier, now=now, changes=changes)


@routes.post("/memory/versions/<int:version_id>/restore")
def restore(version_id: int) -> ResponseReturnValue:
    project = exchange.project()
    earlier = memory.of(project).restore(version_id, ReadVersion.parse(replies.form_fields()).version)
    return _go_to(project, earlier.file, "Restored. What it replaced is an earlier version now.")


@routes.post("/memory/jobs/<name>/<any(start, cancel):verb>")
def act(name: str, verb: str) -> ResponseReturnValue:
    (chores.start if verb == "start" else chores.cancel)(exchange.project(), chores.named(name))
    return replies.stay()


def _editor(project: Project, name: str, text: str, version: str, problem: str = "", changes: object = None) -> str:
    facts = {"name": name, "text": text, "version": version, "problem": problem, "changes": changes}
    return render_template("memory/edit.html", project=project, **facts)


def _go_to(project: Project, name: str, message: str) -> ResponseReturnValue:
    return replies.go(url_for(".show", projectId=project.id, file=name), message)
