"""The Files tab, and the pages of a task's documents."""

from flask import Blueprint, Response, render_template, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange, uploads
from fusion.errors import BadInput
from fusion.harness import exhibits
from fusion.store import events
from fusion.tasks import attachments, authoring, writings
from fusion.tasks.board import Card
from fusion.tasks.models import Task, find
from fusion.tasks.schemas import BaseRevision, DocumentText, Restoration
from fusion.web import replies
from fusion.web.pages import ROWS_A_PAGE, Regions, part
from fusion.web.replies import Undo
from fusion.web.task_tabs import task_tab

routes = Blueprint("task_files", __name__, url_prefix="/tasks/<task_id>")
routes.add_app_template_global(attachments.of, "attachments_of")
routes.add_app_template_global(lambda: attachments.LARGEST, "largest_attachment")


@routes.app_template_global()
def unseen_by_agents(task: Task) -> str:
    """The latest word that a model could not be shown the task's images or PDFs."""
    return next((each.text for each in reversed(events.about(task.id, kind=exhibits.UNSEEN))), "")


@task_tab("files", 15)
def _files(task: Task, card: Card) -> Regions:
    files, documents = attachments.of(task, removed_too=True), writings.of(task, deleted_too=True)
    return {"tab": part("tasks/files.html", "tab", task, files, documents)}


@routes.post("/attachments")
@uploads.taken
def attach(task_id: str) -> ResponseReturnValue:
    authoring.attach(task_id, uploads.given())
    return replies.stay()


@routes.get("/attachments/<name>/thumbnail")
def thumbnail(task_id: str, name: str) -> Response:
    small = attachments.named(find(task_id, deleted_too=True), name).thumbnail()
    return Response(small, mimetype="image/jpeg")


@routes.post("/attachments/<name>/remove")
def remove(task_id: str, name: str) -> ResponseReturnValue:
    attachments.set_removed(find(task_id), name, True)
    return replies.stay(f"Removed {name}.", undo=Undo(url_for(".bring_back", task_id=task_id, name=name)))


@routes.post("/attachments/<name>/restore")
def bring_back(task_id: str, name: str) -> ResponseReturnValue:
    attachments.set_removed(find(task_id), name, False)
    return replies.stay(f"Restored {name}.")


@routes.post("/attachments/<name>/erase")
def erase(task_id: str, name: str) -> ResponseReturnValue:
    attachments.erase(find(task_id), name)
    return replies.stay(f"Erased {name}.")


@routes.get("/documents/<key>")
def document(task_id: str, key: str) -> str:
    task = find(task_id, deleted_too=True)
    latest = writings.history(task, key, 1)[0]
    shown = writings.read(task, key, exchange.number("revision") or latest.number)
    history = writings.history(task, key, ROWS_A_PAGE, shown.number + ROWS_A_PAGE // 2)
    against = exchange.number("against")
    changes = writings.diff(task, key, against, shown.number) if against else None
    facts = {"shown": shown, "latest": latest, "history": history, "against": against, "changes": changes}
    return render_template("tasks/document.html", project=task.project, task=task, **facts)


@routes.get("/new-document")
def new(task_id: str) -> str:
    return _editor(find(task_id), "", "", 0)


@routes.get("/documents/<key>/edit")
def edit(task_id: str, key: str) -> str:
    task = find(task_id)
    found = writings.read(task, key)
    return _editor(task, key, found.text, found.number)


@routes.post("/documents")
def write(task_id: str) -> ResponseReturnValue:
    """A refusal shows the editor again, with what was typed."""
    task, fields = find(task_id), replies.form_fields()
    key, text = "-".join(fields.pop("key", "").lower().split()), fields.pop("text", "")
    base = BaseRevision.parse(fields).base_revision
    try:
        writings.submit(task.id, key, DocumentText.parse({"text": text}).text, base)
    except writings.Stale:
        latest = writings.history(task, key, 1)[0].number
        problem = "was changed while you were writing" if base else "exists already"
        advice = f"{key} {problem}, so yours is not saved. Take in what you want of this, and save again."
        return _editor(task, key, text, latest, advice, writings.diff(task, key, base, latest)), 409
    except BadInput as mistake:
        return _editor(task, key, text, base, str(mistake)), 400
    return replies.go(url_for(".document", task_id=task.id, key=key), "Saved.")


@routes.post("/documents/<key>/restore")
def restore(task_id: str, key: str) -> ResponseReturnValue:
    given = Restoration.parse(replies.form_fields())
    writings.restore(task_id, key, given.revision, given.base_revision)
    return replies.go(url_for(".document", task_id=task_id, key=key), f"Restored revision {given.revision}.")


@routes.post("/documents/<key>/delete")
def delete(task_id: str, key: str) -> ResponseReturnValue:
    writings.delete(task_id, key, BaseRevision.parse(replies.form_fields()).base_revision)
    return replies.go(url_for("tasks.show", task_id=task_id, tab="files"), f"Deleted {key}. It can be restored.")


def _editor(task: Task, key: str, text: str, base: int, problem: str = "", changes: list[str] | None = None) -> str:
    facts = {"key": key, "text": text, "base": base, "problem": problem, "changes": changes}
    return render_template("tasks/edit_document.html", project=task.project, task=task, **facts)
