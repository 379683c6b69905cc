"""The task's page, one tab at a time."""

from flask import Blueprint, render_template
from htmx_flask import request
from markupsafe import Markup

from fusion.api import exchange
from fusion.errors import NotFound
from fusion.store import events, settings
from fusion.tasks import authoring, board, changes, dependencies, origins, plans, races, switching, undoing, writings
from fusion.tasks.board import Card
from fusion.tasks.models import Task, find
from fusion.text import camel
from fusion.web import task_tabs, transcripts
from fusion.web.pages import ROWS_A_PAGE, Feed, Page, Regions, live_page, part
from fusion.web.task_tabs import task_tab
from fusion.workflow import library

routes = Blueprint("tasks", __name__)
routes.add_app_template_global(origins.of, "origin_of")


@live_page(routes, "/tasks/<task_id>", "/tasks/<task_id>/<tab>")
def show(task_id: str, tab: str = "") -> Page:
    task = find(task_id, deleted_too=True)
    tabs = task_tabs.of(task)
    if not (chosen := {**task_tabs.TABS, **{each.name: each for each in tabs}}.get(tab) if tab else tabs[0]):
        raise NotFound("A task has no such tab.")
    card = board.cards(task.project, [task])[0]
    regions: Regions = {
        "task-head": part("tasks/parts.html", "head", task, card),
        "task-call": part("tasks/parts.html", "call", task, card, undoing.reverted_by(task), settings.of(task.project)),
        "task-send": part("tasks/composer.html", "send", task, card),
        "task-facts": part("tasks/parts.html", "facts", task, task.usage, dependencies.of([task.id])[task.id]),
        **chosen.draw(task, card),
    }
    shown = {"task": task, "tab": chosen, "tabs": tabs}
    return Page("tasks/show.html", task.project, regions, lambda: shown, None if chosen.follows_others else task.id)


@routes.get("/tasks/<task_id>/menu")
def menu(task_id: str) -> str:
    task = find(task_id, deleted_too=True)
    revert = undoing.reverted_by(task)
    if request.htmx:
        return part("tasks/parts.html", "menu", task, revert)
    return render_template("tasks/menu.html", project=task.project, task=task, revert=revert)


@routes.get("/tasks/<task_id>/edit")
def edit(task_id: str) -> str:
    task = find(task_id)
    needs = [each.id for each in dependencies.of([task.id])[task.id]]
    lanes = [(camel(lane), lane.replace("_", " ").capitalize()) for lane in settings.MODEL_LANES]
    graph = switching.wanted(task, request.args.get("workflowId")) or task.graph
    workflows = {each.id: each for each in (*library.every(task.project_id), task.graph)}
    return render_template(
        "tasks/edit.html",
        project=task.project,
        task=task,
        graph=graph,
        workflows=[] if switching.obstacle(task) else list(workflows.values()),
        groups=switching.groups(task, graph),
        fields=switching.fields(task, graph),
        needs=needs,
        lanes=lanes,
        thinking_levels=settings.options("thinking"),
    )


@routes.get("/tasks/<task_id>/plan")
def edit_plan(task_id: str) -> str:
    task = find(task_id)
    plan = plans.of(task) or plans.Plan("", ())
    return render_template("tasks/edit_plan.html", project=task.project, task=task, plan=plan)


@task_tab("documents", 5, applies=lambda task: not task.uses_git)
def _documents(task: Task, card: Card) -> Regions:
    """The latest comes first, since it is what the earlier ones led to."""
    found = [writings.read(task, each.key) for each in sorted(writings.of(task), key=lambda each: -each.id)]
    return {"tab": part("tasks/files.html", "readings", task, found) + _request_and_plan(task, card)}


@task_tab("plan", 10, applies=lambda task: task.uses_git)
def _plan(task: Task, card: Card) -> Regions:
    return {"tab": _request_and_plan(task, card)}


def _request_and_plan(task: Task, card: Card) -> Markup:
    comments = events.about(task.id, kind=authoring.COMMENT)
    return part("tasks/plan.html", "plan", task, card, plans.of(task), comments)


@task_tab("transcript", 30, behaviours="follow")
def _transcript(task: Task, card: Card) -> Regions:
    top, entries = transcripts.page(task.id)
    return {"tab": top, "entries": Feed(tuple(map(transcripts.drawn, entries)))}


@task_tab("race", 20, wide=True, applies=lambda task: task.race, follows_others=True)
def _race(task: Task, card: Card) -> Regions:
    attempts = races.attempts(task)
    files = {each.task.id: found.files if (found := changes.of(each.task)) else [] for each in attempts}
    return {"tab": part("tasks/race.html", "race", task, attempts, files)}


@task_tab("timeline", 90)
def _timeline(task: Task, card: Card) -> Regions:
    found = events.latest(task.id, ROWS_A_PAGE, exchange.number("before"))
    return {
        "tab": part("tasks/timeline.html", "timeline", task, found, found[-1].id if len(found) == ROWS_A_PAGE else None)
    }
