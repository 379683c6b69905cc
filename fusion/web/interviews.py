"""The pages and forms of interviews and breakdowns."""

import json

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from pydantic_core import from_json

from fusion.api import exchange, uploads
from fusion.errors import BadInput
from fusion.harness import transcript
from fusion.planning import breakdowns, interviews, overview
from fusion.planning.models import Interview
from fusion.planning.schemas import Answer, DraftChanges, NewInterview, Subtask, Subtasks
from fusion.tasks import board, loose_files
from fusion.tasks.models import Task
from fusion.web import chooser, replies
from fusion.web.pages import ROWS_A_PAGE, Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

RECENT = 10

routes = Blueprint("interviews", __name__)
_PARTS = "interviews/parts.html"
_PLAIN_VERBS = {
    "enough": interviews.enough,
    "retry": interviews.retry,
    "restore": interviews.restore,
    "keep-whole": breakdowns.back_to_draft,
}


@live_page(routes, "/interviews")
def index() -> Page:
    project = required_project()
    under_way = overview.listing(project, ended=False, after=exchange.number("after"), limit=ROWS_A_PAGE)
    ended, older = overview.listing(project, ended=True, limit=RECENT), len(under_way) == ROWS_A_PAGE
    shown = part(_PARTS, "listing", under_way, overview.standings(project, under_way), ended, older)
    return Page("interviews/index.html", project, {"interviews": shown})


@live_page(routes, "/interviews/<int:interview_id>")
def show(interview_id: int) -> Page:
    interview = interviews.find(interview_id)
    stands = overview.standing(interview)
    tasks = Task.select().where(Task.id.in_(interview.tasks)).order_by(Task.number)
    regions: Regions = {
        "interview-head": part(_PARTS, "head", interview, stands, transcript.usage(interview.subject)),
        "interview-answers": part(_PARTS, "answers", interview, loose_files.of(interview.subject)),
        "interview-now": part(_PARTS, "now", interview, stands, board.cards(interview.project, list(tasks))),
    }
    subject = None if interview.tasks else interview.subject
    return Page("interviews/show.html", interview.project, regions, lambda: {"interview": interview}, subject)


@routes.post("/interviews")
@uploads.taken
def start() -> ResponseReturnValue:
    project = exchange.project()
    return _go_to(interviews.start(project, NewInterview.parse(chooser.form_fields(project)), uploads.given()))


@routes.post("/tasks/<task_id>/break-down")
def break_down_task(task_id: str) -> ResponseReturnValue:
    return _go_to(breakdowns.of_task(task_id))


@routes.post(f"/interviews/<int:interview_id>/<any({', '.join(map(repr, _PLAIN_VERBS))}):verb>")
def act(interview_id: int, verb: str) -> ResponseReturnValue:
    _PLAIN_VERBS[verb](interview_id)
    return replies.stay()


@routes.post("/interviews/<int:interview_id>/discard")
def discard(interview_id: int) -> ResponseReturnValue:
    interviews.discard(interview_id)
    return replies.stay("Discarded.", undo=Undo(url_for(".act", interview_id=interview_id, verb="restore")))


@routes.post("/interviews/<int:interview_id>/answer")
def answer(interview_id: int) -> ResponseReturnValue:
    chosen = [each for each in request.form.getlist("chosen") if each]
    interviews.answer(interview_id, Answer.parse({**replies.form_fields(), "chosen": chosen}))
    return replies.stay()


@routes.post("/interviews/<int:interview_id>/draft")
def draft(interview_id: int) -> ResponseReturnValue:
    given = replies.form_fields()
    verbs = {"create": interviews.create_task, "break-down": breakdowns.of_draft}
    verbs.get(given.pop("do", ""), interviews.edit_draft)(interview_id, DraftChanges.parse(given))
    return replies.stay()


@routes.post("/interviews/<int:interview_id>/subtasks")
def subtasks(interview_id: int) -> ResponseReturnValue:
    """Every button sends the whole list, so that none loses what has been typed."""
    given = replies.form_fields()
    action, _, number = given.get("do", "").partition(" ")
    written = _subtasks_in(given)
    if action == "create":
        breakdowns.create_tasks(interview_id, written)
        return replies.stay()
    breakdowns.edit(interview_id, _rearranged(written, action, number))
    if action != "remove":
        return replies.stay()
    before = json.dumps([each.model_dump() for each in written])
    return replies.stay("Removed the subtask.", undo=Undo(request.path, {"before": before}))


def _subtasks_in(given: dict[str, str]) -> list[Subtask]:
    rows = [
        {
            "id": number,
            "title": given.get(f"title-{number}", ""),
            "description": given.get(f"description-{number}", ""),
            "dependencies": request.form.getlist(f"after-{number}"),
        }
        for number in request.form.getlist("subtask")
    ]
    try:
        return Subtasks.parse({"subtasks": from_json(given["before"]) if "before" in given else rows}).subtasks
    except ValueError:
        raise BadInput("This form is damaged. Reload the page and try again.") from None


def _rearranged(written: list[Subtask], action: str, number: str) -> list[Subtask]:
    if action == "add":
        added = Subtask(id=max((each.id for each in written), default=0) + 1)
        return Subtasks.parse({"subtasks": [*written, added]}).subtasks
    index = next((index for index, each in enumerate(written) if str(each.id) == number), None)
    if index is None:
        return written
    chosen, others = written[index], written[:index] + written[index + 1 :]
    if action == "remove":
        return [breakdowns.without(each, chosen) for each in others]
    others.insert(max(index + (1 if action == "down" else -1), 0), chosen)
    return others


def _go_to(interview: Interview) -> ResponseReturnValue:
    return replies.go(url_for(".show", interview_id=interview.id))
