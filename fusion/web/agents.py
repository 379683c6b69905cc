"""The pages of standing agents: the list, the org chart, one agent and its heartbeats, and whose a task is."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.agents import approvals, assignments, documents, heartbeats, mail, notebook, overview, policy, purse, roster
from fusion.agents.models import Agent, find
from fusion.agents.schemas import AgentChanges, AgentMemoryText, Assign, NewAgent, Wake
from fusion.api import exchange
from fusion.cron import Cron
from fusion.errors import NotFound
from fusion.tasks import models as tasks
from fusion.tasks.schemas import NewTask
from fusion.web import replies, transcripts
from fusion.web.pages import Feed, Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

AGENTS_A_PAGE = 60
ITEMS_A_PAGE = 30

routes = Blueprint("agents", __name__)
routes.add_app_template_global(lambda expression: Cron(expression).in_words, "cron_in_words")
_PARTS = "agents/parts.html"


@live_page(routes, "/agents")
def index() -> Page:
    project, query = required_project(), request.args.get("q", "")[:100]
    found = overview.listing(project, query, after=exchange.number("after"), limit=AGENTS_A_PAGE + 1)
    with_workers = exchange.flag("includeEphemeral")
    regions: Regions = {
        "agents": part(_PARTS, "listing", found[:AGENTS_A_PAGE], len(found) > AGENTS_A_PAGE, query, project),
        "others": part(
            _PARTS, "others", overview.workers(project) if with_workers else None, overview.deleted(project)
        ),
    }
    return Page("agents/index.html", project, regions, lambda: {"query": query}, None if with_workers else "")


@live_page(routes, "/agents/chart")
def chart() -> Page:
    project = required_project()
    return Page("agents/chart.html", project, {"chart": part(_PARTS, "chart", overview.chart(project))}, subject="")


@routes.get("/agents/presets")
def presets() -> str:
    return render_template("agents/presets.html", project=exchange.project(), presets=documents.all_presets())


@routes.get("/agents/new")
def new() -> str:
    project = exchange.project()
    draft = roster.draft(project, request.args.get("preset", ""))
    return render_template("agents/new.html", project=project, **_form(draft))


@routes.post("/agents")
def create() -> ResponseReturnValue:
    return replies.go(roster.create(exchange.project(), NewAgent.parse(_fields())).path)


@live_page(routes, "/agents/<int:agent_id>", "/agents/<int:agent_id>/<tab>")
def show(agent_id: int, tab: str = "runs") -> Page:
    agent = find(agent_id, deleted_too=True)
    if tab not in TABS:
        raise NotFound("An agent has no such tab.")
    seen, manager = overview.one(agent), Agent.with_id(agent.manager_id)
    asked = approvals.listing(agent.project, agent=agent, waiting=True, limit=ITEMS_A_PAGE)
    regions: Regions = {
        "agent-head": part(_PARTS, "head", seen, [each for each, _ in asked]),
        "agent-facts": part(_PARTS, "facts", seen, manager),
        "tab": TABS[tab](agent),
    }

    def context() -> dict[str, Any]:
        form = _form(agent) if tab == "settings" else {"agent": agent}
        return {**form, "tab": tab, "tabs": TABS, "memory": documents.memory(agent) if tab == "memory" else None}

    return Page("agents/show.html", agent.project, regions, context, agent.run_subject)


def _runs(agent: Agent) -> Markup:
    found = overview.history(agent, after=exchange.number("after"), limit=ITEMS_A_PAGE + 1)
    return part(_PARTS, "runs", found[:ITEMS_A_PAGE], len(found) > ITEMS_A_PAGE)


def _tasks(agent: Agent) -> Markup:
    found = overview.tasks_of(agent, after=exchange.number("after"), limit=ITEMS_A_PAGE + 1)
    return part(_PARTS, "tasks", found[:ITEMS_A_PAGE], len(found) > ITEMS_A_PAGE)


def _mail(agent: Agent) -> Markup:
    found = mail.listing(agent.project, agent.slug, after=exchange.number("after"), limit=ITEMS_A_PAGE + 1)
    shown = found[:ITEMS_A_PAGE]
    return part("mail/parts.html", "listing", shown, len(found) > ITEMS_A_PAGE, mail.names_in(shown))


TABS: dict[str, Callable[[Agent], Markup]] = {
    "runs": _runs,
    "tasks": _tasks,
    "mail": _mail,
    "memory": lambda agent: Markup(),  # A form, which no live update may touch.
    "spend": lambda agent: part(_PARTS, "spend", purse.by_day(agent)),
    "settings": lambda agent: Markup(),
}


@live_page(routes, "/agents/<int:agent_id>/runs/<int:run_id>")
def show_run(agent_id: int, run_id: int) -> Page:
    run = heartbeats.find(agent := find(agent_id, deleted_too=True), run_id)
    top, entries = transcripts.page(run.subject)
    regions: Regions = {
        "run-head": part(_PARTS, "run_head", agent, overview.seen_runs(agent.project, [run])[0]),
        "tab": top,
        "entries": Feed(tuple(transcripts.drawn(each, agent.name) for each in entries)),
    }
    return Page("agents/run.html", agent.project, regions, lambda: {"agent": agent}, run.subject)


@routes.post("/agents/<int:agent_id>/settings")
def change(agent_id: int) -> ResponseReturnValue:
    roster.change(agent_id, AgentChanges.parse(_fields()))
    return replies.stay("Saved.")


@routes.post("/agents/<int:agent_id>/<any(pause, resume, restore, cancel, retry):verb>")
def act(agent_id: int, verb: str) -> ResponseReturnValue:
    {**roster.PLAIN_VERBS, **heartbeats.VERBS}[verb](find(agent_id, deleted_too=True).id)
    return replies.stay()


@routes.post("/agents/<int:agent_id>/delete")
def delete(agent_id: int) -> ResponseReturnValue:
    roster.delete(agent_id)
    return replies.stay("Deleted.", undo=Undo(url_for(".act", agent_id=agent_id, verb="restore")))


@routes.post("/agents/<int:agent_id>/wake")
def wake(agent_id: int) -> ResponseReturnValue:
    mail.prompt(agent_id, Wake.parse(replies.form_fields()).text)
    return replies.stay()


@routes.post("/agents/<int:agent_id>/tasks")
def create_task(agent_id: int) -> ResponseReturnValue:
    task = assignments.create(find(agent_id), NewTask.parse(replies.form_fields()))
    return replies.stay(f"Created {task.id}.", link=f"/tasks/{task.id}")


@routes.post("/agents/<int:agent_id>/memory")
def save_memory(agent_id: int) -> ResponseReturnValue:
    agent, given = find(agent_id), AgentMemoryText.parse(replies.form_fields())
    notebook.save(agent, given.content, given.version)
    return replies.go(f"{agent.path}/memory", "Saved.")


@routes.get("/tasks/<task_id>/agent")
def of_task(task_id: str) -> ResponseReturnValue:
    task = tasks.find(task_id, deleted_too=True)
    return replies.go(
        find(task.assignee, task.project, deleted_too=True).path if task.assignee else f"/tasks/{task.id}"
    )


@routes.get("/tasks/<task_id>/assign")
def choose(task_id: str) -> str:
    task = tasks.find(task_id)
    shown = {"task": task, "seats": overview.seats(task.project), "held": documents.assignment(task)}
    return render_template("agents/assign.html", project=task.project, **shown)


@routes.post("/tasks/<task_id>/assign")
def assign(task_id: str) -> ResponseReturnValue:
    given = Assign.parse(replies.form_fields())
    return replies.go(f"/tasks/{assignments.assign(task_id, given.agent_id, given.note).id}")


@routes.post("/tasks/<task_id>/release")
def release(task_id: str) -> ResponseReturnValue:
    return replies.go(f"/tasks/{assignments.release(task_id, None, force=True).id}/assign", "Released.")


def _form(agent: Agent) -> dict[str, Any]:
    managers = [each for each in overview.seats(agent.project) if each.id != agent.id]
    return {"agent": agent, "managers": managers, "acts": policy.WORDS}


def _fields() -> dict[str, Any]:
    given: dict[str, Any] = replies.form_fields()
    rules = {act: given.pop(f"may-{act}") for act in policy.Act if f"may-{act}" in given}
    if "skills" in given:
        given["skills"] = roster.skills_in(given["skills"])
    return given | {"permissions": rules}
