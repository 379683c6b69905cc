"""The forms on a card and on the task's page."""

from collections.abc import Callable

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import uploads
from fusion.tasks import authoring, races, reviewing, steering, undoing
from fusion.tasks.models import Task, find
from fusion.tasks.schemas import Choice, Message, Move, OptionalMessage, PlanText, Rewind, SentEvent, TaskChanges
from fusion.web import chooser, replies
from fusion.web.replies import Undo

routes = Blueprint("task_actions", __name__, url_prefix="/tasks/<task_id>")


@routes.post(f"/<any({', '.join(map(repr, steering.PLAIN_VERBS))}):verb>")
def act(task_id: str, verb: str) -> ResponseReturnValue:
    was = find(task_id, deleted_too=True)
    task = steering.PLAIN_VERBS[verb](task_id)
    if verb == "revert":
        return replies.go(url_for("tasks.show", task_id=task.id))
    if verb == "delete":
        return replies.stay(f"Deleted {task.id}.", undo=Undo(url_for(".act", task_id=task.id, verb="restore")))
    return _moved(task, was) if verb in ("archive", "close") else replies.stay()


@routes.post("/move")
def move(task_id: str) -> ResponseReturnValue:
    was, wanted = find(task_id), Move.parse(replies.form_fields())
    task = steering.move(task_id, wanted.column, wanted.paused, wanted.role)
    if task.column == was.column != wanted.column:
        return replies.stay(f"{task.id} stays in {task.graph.column_named(task.column).name}, its own column for that.")
    return _moved(task, was)


@routes.post("/retry")
@uploads.taken
def retry(task_id: str) -> ResponseReturnValue:
    _say(steering.retry, task_id, OptionalMessage)
    return replies.stay()


@routes.post("/send-back")
@uploads.taken
def send_back(task_id: str) -> ResponseReturnValue:
    _say(reviewing.send_back, task_id, Message)
    return replies.stay("Sent back.")


@routes.post("/comments")
@uploads.taken
def comment(task_id: str) -> ResponseReturnValue:
    task = _say(authoring.comment, task_id, Message)
    return replies.stay("Saved as a note." if task.outcome else "Sent. The agent reads it before its next turn.")


@routes.post("/events")
def send_event(task_id: str) -> ResponseReturnValue:
    sent = SentEvent.parse(replies.form_fields())
    steering.send_event(task_id, sent.name, sent.value)
    return replies.stay(f"Sent the event {sent.name}.")


@routes.post("/edit")
def edit(task_id: str) -> ResponseReturnValue:
    given = chooser.form_fields()
    lists = {name: given[name].replace(",", " ").split() for name in ("dependencies", "race") if name in given}
    task = authoring.edit(task_id, TaskChanges.parse({**given, **lists}))
    return replies.go(url_for("tasks.show", task_id=task.id), "Saved.")


@routes.post("/plan")
def edit_plan(task_id: str) -> ResponseReturnValue:
    given = replies.form_fields()
    steps = zip(request.form.getlist("stepTitle"), request.form.getlist("stepDetails"), strict=False)
    text = PlanText.parse(
        {
            "summary": given.get("summary"),
            "steps": [{"title": title, "details": more} for title, more in steps if (title + more).strip()],
            "fileScope": _lines(given.get("fileScope", "")),
            "acceptanceCriteria": _lines(given.get("acceptanceCriteria", "")),
        }
    )
    task = authoring.edit_plan(task_id, text.as_plan())
    return replies.go(url_for("tasks.show", task_id=task.id), "Saved the plan.")


@routes.post("/choose")
def choose(task_id: str) -> ResponseReturnValue:
    races.choose(task_id, Choice.parse(replies.form_fields()).attempt)
    return replies.stay("Chosen. It is tested and reviewed before it lands.")


@routes.post("/rewind")
def rewind(task_id: str) -> ResponseReturnValue:
    task = undoing.rewind(task_id, Rewind.parse(replies.form_fields()).commit)
    return replies.stay(f"{task.id} is rewound, and paused. Its later checkpoints are still on the timeline.")


def _say(verb: Callable[[str, str], Task], task_id: str, shape: type[Message | OptionalMessage]) -> Task:
    """Files are a message by themselves."""
    files = uploads.given()
    return authoring.say(verb, task_id, (OptionalMessage if files else shape).parse(replies.form_fields()).text, files)


def _moved(task: Task, was: Task) -> ResponseReturnValue:
    if task.column == was.column:
        return replies.stay()
    how = (
        ""
        if task.archived
        else ", with nothing landed"
        if task.outcome == "closed" and task.uses_git
        else ", paused" * task.paused
    )
    message = f"{task.id} is in {task.graph.column_named(task.column).name}{how}."
    # A card that was waiting must not come back running, since its steps start again and may end in a landing.
    back = {"column": was.column, "paused": str(bool(was.paused or was.ask))}
    return replies.stay(message, undo=Undo(url_for(".move", task_id=task.id), back))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
