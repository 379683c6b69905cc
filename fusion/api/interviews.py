from flask import Blueprint

from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.planning import breakdowns, documents, interviews, overview
from fusion.planning.schemas import Answer, DraftChanges, NewInterview, Subtasks
from fusion.planning.shapes import Interview
from fusion.store.projects import Project

routes = Blueprint("interviews", __name__)


@routes.get("/interviews")
def index(project: Project) -> Paged[Interview]:
    """List a project's interviews and breakdowns, the newest first."""
    found = overview.listing(project, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged(documents.interviews(project, found), [each.id for each in found])


@routes.post("/interviews")
def start(project: Project, body: NewInterview) -> Created[Interview]:
    """Start an interview from a rough idea."""
    return documents.interview(interviews.start(project, body)), 201


@routes.post("/tasks/<task_id>/break-down")
def break_down_task(task_id: str) -> Created[Interview]:
    """Stop a task and have subtasks proposed for it."""
    return documents.interview(breakdowns.of_task(task_id)), 201


@routes.get("/interviews/<int:interview_id>")
def show(interview_id: int) -> Interview:
    """Show an interview, with its questions, draft and subtasks."""
    return documents.interview(interviews.find(interview_id))


@routes.post("/interviews/<int:interview_id>/answer")
def answer(interview_id: int, body: Answer) -> Interview:
    """Answer the open question, or change an earlier answer."""
    return documents.interview(interviews.answer(interview_id, body))


@routes.post("/interviews/<int:interview_id>/enough")
def enough(interview_id: int) -> Interview:
    """End the questions and have the draft written."""
    return documents.interview(interviews.enough(interview_id))


@routes.patch("/interviews/<int:interview_id>/draft")
def edit_draft(interview_id: int, body: DraftChanges) -> Interview:
    """Change the draft."""
    return documents.interview(interviews.edit_draft(interview_id, body))


@routes.post("/interviews/<int:interview_id>/create-task")
def create_task(interview_id: int, body: DraftChanges) -> Interview:
    """Make the draft a task, once."""
    return documents.interview(interviews.create_task(interview_id, body))


@routes.post("/interviews/<int:interview_id>/break-down")
def break_down(interview_id: int, body: DraftChanges) -> Interview:
    """Have subtasks proposed for the draft."""
    return documents.interview(breakdowns.of_draft(interview_id, body))


@routes.put("/interviews/<int:interview_id>/subtasks")
def edit_subtasks(interview_id: int, body: Subtasks) -> Interview:
    """Replace the proposed subtasks."""
    return documents.interview(breakdowns.edit(interview_id, body.subtasks))


@routes.delete("/interviews/<int:interview_id>/subtasks")
def keep_whole(interview_id: int) -> Interview:
    """Drop the subtasks and go back to the draft."""
    return documents.interview(breakdowns.back_to_draft(interview_id))


@routes.post("/interviews/<int:interview_id>/create-subtasks")
def create_subtasks(interview_id: int) -> Interview:
    """Make the subtasks tasks: all or none, and once."""
    return documents.interview(breakdowns.create_tasks(interview_id))


@routes.post("/interviews/<int:interview_id>/retry")
def retry(interview_id: int) -> Interview:
    """Try again after a failure."""
    return documents.interview(interviews.retry(interview_id))


@routes.delete("/interviews/<int:interview_id>")
def discard(interview_id: int) -> Interview:
    """Discard an interview. A task that was being broken down goes on."""
    return documents.interview(interviews.discard(interview_id))


@routes.post("/interviews/<int:interview_id>/restore")
def restore(interview_id: int) -> Interview:
    """Bring back a discarded interview."""
    return documents.interview(interviews.restore(interview_id))
