"""The pages of workflows. What their forms do is in `workflow_actions`."""

from collections import defaultdict
from functools import partial
from typing import Any
from urllib.parse import quote_plus

from flask import Blueprint, Response, render_template, request, url_for
from markupsafe import Markup

from fusion.designer import authoring, commands, documents, drafts, edits, files, forms, rehearsal, yields
from fusion.designer.drafts import Draft
from fusion.store import settings
from fusion.web import workflow_drawing
from fusion.web.pages import Page, Regions, chosen_project, live_page, part
from fusion.web.workflow_drawing import Name
from fusion.workflow import validation
from fusion.workflow.graph import END, EXHAUSTED, SPLIT, Graph
from fusion.workflow.kinds import KINDS

PARTS = "workflows/parts.html"

routes = Blueprint("workflows", __name__, url_prefix="/workflows")
routes.add_app_template_global(files.version, "version_of")


@live_page(routes, "")
def index() -> Page:
    project = chosen_project()
    listing = part(PARTS, "listing", drafts.every(), settings.of(project).workflow, authoring.deleted())
    return Page("workflows/index.html", project, {"workflows": listing}, subject="")


@live_page(routes, "/<workflow_id>")
def show(workflow_id: str) -> Page:
    draft = drafts.find(workflow_id)
    return Page("workflows/show.html", chosen_project(), regions(draft), partial(_panel, draft), subject=draft.id)


@live_page(routes, "/<workflow_id>/yaml")
def source(workflow_id: str) -> Page:
    draft = drafts.find(workflow_id)
    shown = {"workflow-bar": _bar(draft, validation.problems(draft.graph), "source")}
    context = {"draft": draft, "text": partial(files.write, draft.graph), "problem": ""}
    return Page("workflows/source.html", chosen_project(), dict(shown), lambda: context, subject=draft.id)


@routes.get("/<workflow_id>/dry-run")
def dry_run(workflow_id: str) -> str:
    draft, done = drafts.find(workflow_id), None
    chosen, problems = _choices(), validation.problems(draft.graph)
    if not problems:
        done = rehearsal.run(draft.graph, chosen)
    drawing = workflow_drawing.draw(draft.graph, trail=done.trail if done else None)
    shown = {"draft": draft, "chosen": chosen, "done": done, "drawing": drawing, "problems": problems}
    return render_template(
        "workflows/dry_run.html", project=chosen_project(), bar=_bar(draft, problems, "dry_run"), **shown
    )


@routes.get("/<workflow_id>/export")
def export(workflow_id: str) -> Response:
    """What the editor shows, which may be a draft."""
    graph = drafts.find(workflow_id).graph
    name = files.slug(graph.id.rpartition(":")[2], "workflow")
    disposition = {"Content-Disposition": f'attachment; filename="{name}.yaml"'}
    return Response(files.write(graph), mimetype="application/yaml", headers=disposition)


def regions(draft: Draft) -> Regions:
    graph, chosen = draft.graph, selection()
    problems, unapproved = validation.problems(graph), commands.unapproved(graph, draft.typed)
    item = forms.find(graph, *chosen) if chosen else None
    adding = (sort, "") if (sort := _adding(draft)) else None
    base = workflow_url(draft.id)
    drawing = workflow_drawing.draw(
        graph,
        link=lambda sort, key: f"{base}{'&' if '?' in base else '?'}{sort}={quote_plus(key, ':')}",
        chosen=chosen,
        wrong=((each.part, each.name) for each in problems),
        unapproved=(each.node.id for each in unapproved),
    )
    is_default = draft.id == settings.of(project := chosen_project()).workflow
    return {
        "workflow-bar": _bar(draft, problems, "show"),
        "workflow-drawing": drawing,
        "workflow-notices": part(PARTS, "notices", draft, problems, unapproved, chosen if item else adding),
        "workflow-more": part(PARTS, "more", draft, chosen and chosen[0], item)
        if item or adding
        else part(PARTS, "overview", draft, project, is_default),
    }


def selection() -> Name | None:
    return next(((sort, request.args[sort]) for sort in forms.PARTS if sort in request.args), None)


@routes.app_template_global()
def workflow_url(workflow_id: str | None = None, endpoint: str = "workflows.show", **query: Any) -> str:
    """Within the same project."""
    given: dict[str, Any] = {**query, "projectId": request.args.get("projectId")}
    return url_for(endpoint, workflow_id=workflow_id, **given)


@routes.app_template_global()
def kind_summary(kind: str) -> str:
    return KINDS[kind].summary if kind in KINDS else documents.END_SUMMARY * (kind == END)


@routes.app_template_global()
def workflow_part(graph: Graph, sort: str, key: str) -> forms.Part | None:
    return forms.find(graph, sort, key)


def _bar(draft: Draft, problems: list[validation.Problem], view: str) -> Markup:
    return part(PARTS, "bar", draft, problems, view, dict([chosen]) if (chosen := selection()) else {})


def _adding(draft: Draft) -> str:
    sort = request.args.get("add", "")
    return sort if sort in forms.PARTS and sort != "workflow" and not draft.is_read_only else ""


def _panel(draft: Draft) -> dict[str, Any]:
    graph, chosen, adding = draft.graph, selection(), _adding(draft)
    if chosen and (item := forms.find(graph, *chosen)):
        shown = {"item": item, "key": chosen[1], "seen": edits.version(item)}
        return {"draft": draft, "sort": chosen[0], "entries": forms.entries(graph, chosen[0], item), **shown}
    if not adding:
        return {"draft": draft, "sort": None, "item": None}
    start = {"role": "work", "when": "success", **request.args.to_dict()}
    more = {"places": _places(graph), "kinds": sorted(documents.kinds(), key=_usefulness)} if adding == "node" else {}
    return {"draft": draft, "sort": adding, "item": None, "entries": forms.entries(graph, adding, None, start), **more}


def _usefulness(kind: documents.Kind) -> tuple[bool, bool]:
    """People build with prompts, and with the other kinds that take options."""
    return kind["name"] != "prompt", not (kind["options"] or kind["name"] == SPLIT)


def _places(graph: Graph) -> dict[str, str]:
    """Where a new node can go: on an edge, or after an outcome that has none."""
    found = {}
    for node in (each for each in graph.nodes if each.kind != END):
        own = [edge.when for edge in graph.edges if edge.source == node.id]
        loops = any(edge.rework is not None for edge in graph.edges if edge.source == node.id)
        for when in dict.fromkeys([*yields.declared(node), *own, *[EXHAUSTED] * loops]):
            found[f"{node.id} {when}"] = f"After {node.label}" + f", on {yields.short(when)}" * (when != "success")
        if node.kind == SPLIT:
            found[node.id] = f"As a new branch of {node.label}"
    return found | {"": "Not connected yet"}


def _choices() -> rehearsal.Choices:
    """Each `o` is a node, the number of a visit, and its outcome."""
    outcomes: dict[str, list[str]] = defaultdict(list)
    for words in map(str.split, request.args.getlist("o")):
        if len(words) == 3 and words[1] in map(str, range(1, rehearsal.LONGEST + 1)):
            own, visit = outcomes[words[0]], int(words[1])
            own += [""] * (visit - len(own))
            own[visit - 1] = words[2]
    given = {name: request.args[name] for name in ("fast", "steps") if request.args.get(name)}
    groups = list(filter(None, request.args.getlist("group"))) if "group" in request.args else None
    return rehearsal.Choices.parse({"outcomes": outcomes, "groups": groups, **given})
