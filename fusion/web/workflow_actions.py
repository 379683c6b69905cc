"""The forms of the workflow editor."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.designer import authoring, documents, drafts, edits, files, forms, syntax
from fusion.errors import BadInput, WrongState
from fusion.tasks import configuration
from fusion.text import counted
from fusion.web import replies, workflows
from fusion.web.pages import chosen_project, part
from fusion.web.replies import form_fields
from fusion.web.workflows import PARTS, workflow_url
from fusion.workflow import validation
from fusion.workflow.graph import Graph, Node

routes = Blueprint("workflow_actions", __name__, url_prefix="/workflows")

_SORTS = "any(node, edge, column, group, field)"


@routes.post("")
def new() -> ResponseReturnValue:
    graph = authoring.new(request.form.get("name", ""))
    return replies.go(workflow_url(graph.id, node=graph.nodes[0].id))


@routes.post("/import")
def load() -> ResponseReturnValue:
    if not (file := request.files.get("file")):
        raise BadInput("Choose a YAML or JSON file to import.", "NO_FILE")
    return _opened(authoring.add(files.read(file.read(syntax.LARGEST_FILE + 1))), "Imported")


@routes.post("/<workflow_id>/duplicate")
def duplicate(workflow_id: str) -> ResponseReturnValue:
    return _opened(authoring.duplicate(drafts.find(workflow_id).graph), "Duplicated")


@routes.post("/<workflow_id>/delete")
def delete(workflow_id: str) -> ResponseReturnValue:
    graph = authoring.delete(workflow_id)
    return replies.go(workflow_url(endpoint="workflows.index"), f"Deleted {graph.name}. You can restore it below.")


@routes.post("/<workflow_id>/restore")
def restore(workflow_id: str) -> ResponseReturnValue:
    return replies.go(workflow_url(authoring.restore(workflow_id).id), "Restored.")


@routes.post("/<workflow_id>/use")
def use(workflow_id: str) -> ResponseReturnValue:
    graph = authoring.find(workflow_id)
    configuration.change_settings(chosen_project(), {"workflow": graph.id})
    return replies.stay(f"New tasks follow {graph.name}.")


@routes.post("/<workflow_id>/change")
def change(workflow_id: str) -> ResponseReturnValue:
    """The form stays as it is, with its focus, unless it has become another part's or another kind's."""
    if not (chosen := workflows.selection()):
        raise BadInput("The address names nothing to change.")
    sort, key = chosen
    before = forms.find(drafts.find(workflow_id).graph, sort, key)
    item = edits.change(workflow_id, sort, key, _seen(), form_fields())
    is_other_kind = isinstance(before, Node) and isinstance(item, Node) and before.kind != item.kind
    if not request.htmx or is_other_kind or forms.key_of(item) != key:
        return _show(workflow_id, sort, item)
    return part(PARTS, "swapped", workflows.regions(drafts.find(workflow_id)), edits.version(item))


@routes.post(f"/<workflow_id>/add/<{_SORTS}:sort>")
def add(workflow_id: str, sort: str) -> ResponseReturnValue:
    return _show(workflow_id, sort, edits.add(workflow_id, sort, form_fields()))


@routes.post(f"/<workflow_id>/<any(remove, earlier, later):verb>/<{_SORTS}:sort>")
def rearrange(workflow_id: str, verb: str, sort: str) -> ResponseReturnValue:
    key = request.args.get("key", "")
    if verb == "remove":
        edits.remove(workflow_id, sort, key, _seen())
        return replies.go(workflow_url(workflow_id), f"Removed the {sort}. Undo brings it back.")
    edits.shift(workflow_id, sort, key, _seen(), -1 if verb == "earlier" else 1)
    return replies.go(workflow_url(workflow_id, **{sort: key}))


@routes.post("/<workflow_id>/<any(undo, redo, discard, save):verb>")
def act(workflow_id: str, verb: str) -> ResponseReturnValue:
    if verb == "save":
        drafts.save(workflow_id, _seen(), request.form.get("over", ""))
    elif verb == "discard":
        drafts.discard(workflow_id, _seen())
    else:
        drafts.move(workflow_id, _seen(), -1 if verb == "undo" else 1)
    said = {
        "save": "Saved. Tasks that have started keep the graph they had.",
        "discard": "Discarded. Undo brings it back.",
    }
    view = request.form.get("view") if request.form.get("view") in ("source", "dry_run") else "show"
    chosen = dict([found]) if (found := workflows.selection()) else {}
    return replies.go(workflow_url(workflow_id, f"workflows.{view}", **chosen), said.get(verb, ""))


@routes.post("/<workflow_id>/approve")
def approve(workflow_id: str) -> ResponseReturnValue:
    drafts.approve(workflow_id, request.form.get("node", ""), request.form.get("option", ""), _seen())
    return replies.stay("Approved.")


@routes.post("/<workflow_id>/yaml")
def rewrite(workflow_id: str) -> ResponseReturnValue:
    text = form_fields().get("text", "")
    try:
        edits.rewrite(workflow_id, _seen(), text)
    except (BadInput, WrongState) as error:
        if request.htmx:
            raise
        page = workflows.source(workflow_id)
        shown = {**page.context(), "text": lambda: text, "problem": str(error), "seen": _seen()}
        return render_template(page.template, project=page.project, regions=page.regions, **shown), error.status
    if not request.htmx:
        return replies.stay()
    return part(PARTS, "swapped", workflows.source(workflow_id).regions, drafts.find(workflow_id).version, "Applied.")


@routes.post("/check")
def check() -> ResponseReturnValue:
    return part(PARTS, "report", documents.report(form_fields().get("text", "")))


def _seen() -> str:
    return form_fields().get("seen", "")


def _show(workflow_id: str, sort: str, item: forms.Part) -> ResponseReturnValue:
    return replies.go(workflow_url(workflow_id, **{sort: forms.key_of(item)}))


def _opened(graph: Graph, what: str) -> ResponseReturnValue:
    problems = validation.problems(graph)
    state = f"as a draft, with {counted(len(problems), 'problem')} to mend" if problems else f"as {graph.id}"
    return replies.go(workflow_url(graph.id), f"{what} {state}.")
