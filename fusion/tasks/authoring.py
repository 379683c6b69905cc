"""Verbs that write a task's words: create, edit, comment."""

import uuid
from collections.abc import Callable, Sequence

from peewee import fn

from fusion.errors import BadInput, WrongState
from fusion.harness.conversations import Conversation
from fusion.store import events
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.tasks import attachments, choosing, dependencies, plans, switching, transition
from fusion.tasks.attachments import Attachment, Upload
from fusion.tasks.models import Task, find, snapshot
from fusion.tasks.schemas import NewTask, TaskChanges, Within
from fusion.text import listed
from fusion.workflow import answers
from fusion.workflow.graph import Graph, Role
from fusion.workflow.outcomes import Ask, Hold

COMMENT = "task:comment"


def create(
    project: Project,
    new: NewTask,
    *,
    files: Sequence[Upload] = (),
    paused: bool = False,
    filed_by: Task | None = None,
    entered_for: Task | None = None,
    made_from: Task | None = None,
    unattended: bool = False,
    strategy: str = "",
) -> Task:
    """A task that an agent files starts paused, so that agents cannot keep each other at work.

    Required fields may be missing if it is `unattended`, or made from another task: nobody is there to give them.
    """
    graph = choosing.successor(made_from) if made_from else choosing.workflow(project, new.workflow_id)
    graph = choosing.landing_by(project, graph, strategy)
    asking = choosing.undemanding(graph) if unattended or filed_by or made_from else graph
    column = choosing.column(project, graph, new.column) if new.column else graph.columns[0]
    choosing.check_race(graph, new.race)
    with transaction():
        task = insert(
            project,
            new,
            graph,
            priority=new.priority,
            filed_by=filed_by and filed_by.id,
            entered_for=entered_for and entered_for.id,
            race=new.race,
            pin=new.pin,
            choices=new.over(entered_for.choices if entered_for else {}),
            groups=answers.groups(graph, new.groups),
            fast=new.fast,
            fields=answers.fields(asking, new.fields),
        )
        if new.dependencies:
            dependencies.replace(task, new.dependencies)
        text = f"Filed by the agent of {filed_by.id}." if filed_by else "Created."
        paused = paused or bool(filed_by)
        transition.enter(task, column.entry or graph.entry(Role.DONE), "task:created", text, paused=paused)
        attachments.store(task, files)
        if column.role is Role.ARCHIVE:
            transition.archive(task)
    return task


def check(project: Project, wanted: Within) -> None:
    """For a task that is made later, when a refusal would come too late."""
    graph = choosing.workflow(project, wanted.workflow_id)
    answers.groups(graph, wanted.groups)
    answers.fields(graph, wanted.fields)


def insert(project: Project, new: NewTask, graph: Graph, **more: object) -> Task:
    """It stands nowhere until `transition.enter` places it, in the same transaction."""
    number = (Task.select(fn.MAX(Task.number)).scalar() or 0) + 1
    words = {"title": new.title or "", "description": new.description}
    place = {"workflow": snapshot(graph), "cursor": "", "column": ""}
    if owner := Task.get_by_id(more["entered_for"]) if more.get("entered_for") else None:
        more |= {"assignee": owner.assignee, "assignee_model": owner.assignee_model, "pin": owner.pin}
    return Task.create(id=f"FN-{number}", number=number, project=project, **words, **place, **more)


def edit(task_id: str, changes: TaskChanges) -> Task:
    """A new description or workflow sends unfinished work back to the start: what was approved was another task."""
    with transaction():
        task = find(task_id)
        given = changes.model_dump(exclude_none=True, include={"title", "description", "priority"})
        changed = [name for name, value in given.items() if not _same(getattr(task, name), value)]
        if "description" in changed and task.archived and not task.outcome:
            raise WrongState(f"{task.id} is in the archive. Restore it before you change what it is to do.")
        for name in changed:
            setattr(task, name, given[name])
        if other := switching.wanted(task, changes.workflow_id):
            choosing.check_race(other, task.race if changes.race is None else changes.race)
            task.groups, task.fields = switching.groups(task, other), switching.fields(task, other)
        graph, values = other or task.graph, (changes.fields or {}) if other else changes.fields
        wanted = {
            "choices": changes.over(task.choices),
            "race": changes.race,
            "pin": changes.pin,
            "groups": None if changes.groups is None else answers.groups(graph, changes.groups),
            "fast": changes.fast,
            "fields": None if values is None else answers.fields(graph, values, task.fields),
        }
        for name, value in wanted.items():
            if value is not None and value != getattr(task, name):
                if name == "race" and (task.head or task.cursor == transition.judging_node(task)):
                    raise WrongState(f"{task.id} is already being built, so its race cannot change.")
                setattr(task, name, value)
                changed.append("models" if name == "choices" else name)
        if changes.dependencies is not None and dependencies.replace(task, changes.dependencies):
            changed.append("dependencies")
        if changed:
            transition.edited(task, f"Changed the {listed(changed)}.")
        if "models" in changed and task.ask == Ask.MODEL:
            transition.release(task, "")
        if other:
            text = f"Changed the workflow from {task.graph.name} to {other.name}."
            events.record(switching.SWITCHED, text, task.project_id, task.id)
            transition.replace_graph(task, choosing.landing_by(task.project, other))
            _start_again(task, "Started again.")
        elif "description" in changed and not (task.outcome or task.commit):
            _start_again(task, "Sent back to be planned from its new description.")
    return task


def _start_again(task: Task, text: str) -> None:
    """One that waits for a person to start it goes on waiting."""
    unstarted = Hold(Ask.START, task.reason) if task.ask == Ask.START else None
    plans.attach(task, None)
    transition.enter(task, task.graph.entry(Role.INTAKE), "task:moved", text, paused=task.paused, patch=fresh())
    if unstarted:
        transition.hold(task, unstarted)


def edit_plan(task_id: str, plan: plans.Plan) -> Task:
    with transaction():
        task = find(task_id)
        if task.is_put_away:
            raise WrongState(f"{task.id} is {'finished' if task.outcome else 'archived'}, so its plan cannot change.")
        if task.role is Role.INTAKE and not (task.ask or task.paused):
            raise WrongState(f"{task.id} is being planned. Pause it first, or send the planner a message.")
        plans.attach(task, plan)
        transition.edited(task, "Changed the plan.")
        if task.role is not Role.INTAKE:
            text = "Starts again from the new plan, with the work so far."
            transition.enter(task, task.graph.entry(Role.READY), "task:moved", text, paused=task.paused, patch=fresh())
    return task


def comment(task_id: str, text: str) -> Task:
    """Every agent of the task gets it before its next turn. It also answers an open question."""
    with transaction():
        task = find(task_id)
        note(task, text)
        if task.ask in (Ask.ANSWER, Ask.NETWORK, Ask.PERMISSION):
            transition.release(task, "Answered.")
    return task


def attach(task_id: str, files: Sequence[Upload], text: str = "") -> list[Attachment]:
    """The files come as a message, so an agent that is at work gets them before its next turn."""
    if not files:
        raise BadInput("Choose at least one file.", "NO_FILE")
    with transaction():
        task = find(task_id)
        stored = attachments.store(task, files, with_message=True)
        names = [each.name for each in stored]
        note(task, text.strip() or f"Attached {listed(names)}.", attachments=names)
    return stored


def say(verb: Callable[[str, str], Task], task_id: str, text: str, files: Sequence[Upload]) -> Task:
    """Call a verb that takes a message, such as `comment`, with files in that message."""
    with transaction():
        if files:
            attach(task_id, files, text)
        return verb(task_id, "" if files else text)


def note(task: Task, text: str, **data: object) -> None:
    if text.strip():
        events.record(COMMENT, text, task.project_id, task.id, **data)


def messages_after(task: Task, event_id: int) -> list[Event]:
    """An attempt in a race also hears what is said to the task that it was entered for."""
    subjects = filter(None, (task.id, task.entered_for))
    found = (each for name in subjects for each in events.about(name, kind=COMMENT, after=event_id))
    return sorted(found, key=lambda each: each.id)


def last_comment(task: Task) -> int:
    return max((each.id for each in messages_after(task, 0)), default=0)


def has_unread_comment(task: Task) -> bool:
    """One that no agent has been given, and that the user has not passed over by asking for the landing."""
    if (last := last_comment(task)) <= task.context.get("passed_over", 0):
        return False
    return not Conversation.select().where(Conversation.subject == task.id, Conversation.heard >= last).exists()


def fresh() -> dict[str, str]:
    """A context patch after which agents start new conversations and earlier feedback no longer counts."""
    void = ("feedback", "summary", "subject", "conflicts", "failed_tree", "asked_to_land", "step", "steps_done")
    return {"round": uuid.uuid4().hex[:8], **dict.fromkeys(void, "")}


def _same(old: str, new: str) -> bool:
    """A browser sends a text box back with CRLF line ends, whatever it was given."""
    return old.replace("\r\n", "\n").strip() == new.replace("\r\n", "\n").strip()
