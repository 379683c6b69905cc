from flask import Blueprint

from fusion.api import exchange, uploads
from fusion.api.exchange import Created, Paged, Text
from fusion.harness import transcript
from fusion.inputs import Query
from fusion.store import events
from fusion.store.projects import Project
from fusion.tasks import (
    authoring,
    board,
    changes,
    deriving,
    documents,
    plans,
    races,
    reviewing,
    search,
    shapes,
    steering,
    undoing,
)
from fusion.tasks.models import find
from fusion.tasks.schemas import (
    Choice,
    Feedback,
    Message,
    Move,
    NewTask,
    OptionalMessage,
    PlanText,
    Rewind,
    SentEvent,
    TaskChanges,
)

LARGEST_DIFF = 10_000_000

routes = Blueprint("tasks", __name__)


class Listing(Query):
    column: str = ""
    q: str = ""
    include_archived: bool = False


class Draft(Query):
    q: str = ""


class Patch(Query):
    path: str | None = None


@routes.get("/tasks")
def index(project: Project, query: Listing) -> Paged[shapes.ListedTask]:
    """List a project's tasks, oldest first."""
    found = board.listing(
        project,
        column=query.column,
        query=query.q,
        archived=query.include_archived,
        after=exchange.number("after"),
        limit=exchange.limit() + 1,
    )
    return exchange.paged(documents.tasks(project, found), [task.number for task in found])


@routes.post("/tasks")
@uploads.taken
def create(project: Project, body: NewTask) -> Created[shapes.Task]:
    """Add a task. The body may also be a multipart form, whose files become its attachments."""
    return documents.task(authoring.create(project, body, files=uploads.given())), 201


@routes.get("/tasks/similar")
def similar(project: Project, query: Draft) -> list[shapes.ListedTask]:
    """List up to three tasks that the description in `q` may be a duplicate of."""
    return documents.tasks(project, search.similar(project, query.q))


@routes.post("/tasks/<task_id>/duplicate")
def duplicate(task_id: str) -> Created[shapes.Task]:
    """Make a paused copy of a task, with its attachments and documents."""
    return documents.task(deriving.duplicate(task_id)), 201


@routes.post("/tasks/<task_id>/refine")
def refine(task_id: str, body: Feedback) -> Created[shapes.Task]:
    """Add a follow-up to a finished task, from feedback on it."""
    return documents.task(deriving.refine(task_id, body.feedback)), 201


@routes.get("/tasks/<task_id>")
def show(task_id: str) -> shapes.Task:
    """Get a task, with its plan and usage."""
    return documents.task(find(task_id))


@routes.patch("/tasks/<task_id>")
def edit(task_id: str, body: TaskChanges) -> shapes.Task:
    """Change the fields that the body names."""
    return documents.task(authoring.edit(task_id, body))


@routes.delete("/tasks/<task_id>")
def delete(task_id: str) -> shapes.Task:
    """Delete a task. `restore` brings it back."""
    return documents.task(steering.delete(task_id))


@routes.post(f"/tasks/<task_id>/<any({', '.join(map(repr, steering.PLAIN_VERBS))}):verb>")
def act(task_id: str, verb: str) -> shapes.Task:
    """Apply the verb that ends the address. `revert` answers with the new task."""
    return documents.task(steering.PLAIN_VERBS[verb](task_id))


@routes.post("/tasks/<task_id>/move")
def move(task_id: str, body: Move) -> shapes.Task:
    """Move a task to a column."""
    return documents.task(steering.move(task_id, body.column, body.paused, body.role))


@routes.post("/tasks/<task_id>/rewind")
def rewind(task_id: str, body: Rewind) -> shapes.Task:
    """Take a task back to one of its checkpoints."""
    return documents.task(undoing.rewind(task_id, body.commit))


@routes.post("/tasks/<task_id>/retry")
def retry(task_id: str, body: OptionalMessage) -> shapes.Task:
    """Try a task again, perhaps with a word of advice."""
    return documents.task(steering.retry(task_id, body.text))


@routes.post("/tasks/<task_id>/send-back")
def send_back(task_id: str, body: Message) -> shapes.Task:
    """Send a task back to its planner or executor."""
    return documents.task(reviewing.send_back(task_id, body.text))


@routes.post("/tasks/<task_id>/steer")
@routes.post("/tasks/<task_id>/comments")
def comment(task_id: str, body: Message) -> shapes.Task:
    """Write to a task's agent."""
    return documents.task(authoring.comment(task_id, body.text))


@routes.post("/tasks/<task_id>/events")
def send_event(task_id: str, body: SentEvent) -> shapes.Task:
    """Send a task an event that its workflow waits for. One that comes early is kept."""
    return documents.task(steering.send_event(task_id, body.name, body.value))


@routes.put("/tasks/<task_id>/plan")
def edit_plan(task_id: str, body: PlanText) -> shapes.Task:
    """Replace a task's plan."""
    return documents.task(authoring.edit_plan(task_id, body.as_plan()))


@routes.get("/tasks/<task_id>/PROMPT.md")
def prompt(task_id: str) -> Text:
    """Get a task's request and plan, as Markdown."""
    return Text(plans.prompt_md(find(task_id)))


@routes.get("/tasks/<task_id>/diff")
def diff(task_id: str, query: Patch) -> Text:
    """Get a task's changes, as a patch."""
    return Text(changes.whole_patch(find(task_id), query.path, LARGEST_DIFF))


@routes.get("/tasks/<task_id>/logs")
def logs(task_id: str) -> Paged[shapes.Entry]:
    """List what a task's agents said and did, oldest first."""
    found = transcript.since(find(task_id).id, exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([documents.entry(entry) for entry in found], [entry.id for entry in found])


@routes.get("/tasks/<task_id>/events")
@routes.get("/tasks/<task_id>/comments", defaults={"kind": authoring.COMMENT}, endpoint="comments")
def timeline(task_id: str, kind: str | None = None) -> Paged[shapes.Event]:
    """List a task's events, or only its comments, oldest first."""
    found = events.about(find(task_id).id, kind=kind, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.event(event) for event in found], [event.id for event in found])


@routes.get("/tasks/<task_id>/reviews")
def reviews(task_id: str) -> list[shapes.Review]:
    """List a task's reviews, newest first."""
    return documents.reviews(find(task_id))


@routes.get("/tasks/<task_id>/checks")
def checks(task_id: str) -> list[shapes.Check]:
    """List the latest commands that the engine ran for a task, newest first."""
    return documents.checks(find(task_id))


@routes.get("/tasks/<task_id>/checkpoints")
def checkpoints(task_id: str) -> list[shapes.Checkpoint]:
    """List the commits that a task can be rewound to, newest first."""
    return documents.checkpoints(find(task_id))


@routes.get("/tasks/<task_id>/attempts")
def attempts(task_id: str) -> list[shapes.Attempt]:
    """List the attempts of a task's latest race."""
    return documents.attempts(find(task_id))


@routes.post("/tasks/<task_id>/choose")
def choose(task_id: str, body: Choice) -> shapes.Task:
    """Choose the winner of a race."""
    return documents.task(races.choose(task_id, body.attempt))
