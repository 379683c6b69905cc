from typing import Literal

from flask import Blueprint
from typing_extensions import TypedDict

from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.inputs import Query
from fusion.tasks import changes, documents, line_comments, looks, reviewing, shapes, summaries
from fusion.tasks.documents import timestamp
from fusion.tasks.line_comments import LineComment, Placed, Side
from fusion.tasks.models import find
from fusion.tasks.reviewing import CommentText, Decision, NewComment, Seen
from fusion.tasks.shapes import fill
from fusion.tasks.summaries import Bearing

routes = Blueprint("reviews", __name__)

ONE_COMMENT = "/tasks/<task_id>/line-comments/<int(max=2147483647):comment_id>"


class Since(Query):
    since: str | None = None


class ChangedFile(TypedDict):
    """A binary file has no counts."""

    status: str
    path: str
    oldPath: str
    added: int | None
    removed: int | None
    oldMode: str
    newMode: str
    oldBlob: str
    newBlob: str


class LatestTest(TypedDict):
    passed: bool
    tree: str
    command: str
    bearing: Bearing


class LatestReview(TypedDict):
    verdict: str
    commit: str
    isCurrent: bool


class Evidence(TypedDict):
    head: str | None
    tree: str | None
    files: int
    test: LatestTest | None
    review: LatestReview | None
    usage: shapes.Usage


class LastLook(TypedDict):
    head: str | None
    since: str | None


class CommentOnLine(TypedDict):
    id: int
    at: str
    state: Literal["draft", "sent", "finding"]
    reviewId: int | None
    path: str
    side: Side
    line: int
    blob: str
    code: str
    text: str
    currentLine: int | None
    isOutdated: bool


@routes.get("/tasks/<task_id>/files")
def files(task_id: str, query: Since) -> Paged[ChangedFile]:
    """List the files that a task changes, or has changed since the commit `since`."""
    changed = found.files if (found := changes.of(find(task_id), query.since)) else []
    return exchange.paged_by_offset(lambda start, most: changed[start:][:most], lambda each: fill(ChangedFile, each))


@routes.get("/tasks/<task_id>/evidence")
def evidence(task_id: str) -> Evidence:
    """Sum up a task's work: its size, its latest tests and verdict, and its cost."""
    found = summaries.of(task := find(task_id))
    test, review = found.test, found.review
    return {
        "head": task.head,
        "tree": found.tree,
        "files": len(found.files),
        "test": fill(LatestTest, test, bearing=found.bearing(test)) if test else None,
        "review": fill(LatestReview, review, isCurrent=review.commit == task.head) if review else None,
        "usage": fill(shapes.Usage, found.usage),
    }


@routes.get("/tasks/<task_id>/look")
def look(task_id: str) -> LastLook:
    """Give a task's present commit, and the one that the user saw before it."""
    task = find(task_id)
    return {"head": task.head, "since": looks.last(task)}


@routes.put("/tasks/<task_id>/look")
def saw(task_id: str, body: Seen) -> LastLook:
    """Remember that the user has seen a commit of a task."""
    reviewing.saw(task_id, body.head)
    return look(task_id)


@routes.get("/tasks/<task_id>/line-comments")
def comments(task_id: str) -> Paged[CommentOnLine]:
    """List the drafts, sent comments and reviewer's findings on a task's lines."""
    task, after = find(task_id), exchange.number("after")
    found = [each for each in line_comments.of(task) if each.id > after][: exchange.limit() + 1]
    shown = [_placed(each) for each in reviewing.placed(task, found)]
    return exchange.paged(shown, [each.id for each in found])


@routes.post("/tasks/<task_id>/line-comments")
def draft(task_id: str, body: NewComment) -> Created[CommentOnLine]:
    """Draft a comment on a line."""
    return _document(reviewing.draft(task_id, body)), 201


@routes.patch(ONE_COMMENT)
def reword(task_id: str, comment_id: int, body: CommentText) -> CommentOnLine:
    """Change the text of a draft."""
    return _document(reviewing.reword(task_id, comment_id, body.text))


@routes.delete(ONE_COMMENT)
def drop(task_id: str, comment_id: int) -> CommentOnLine:
    """Drop a draft."""
    return _document(reviewing.set_dropped(task_id, comment_id, True))


@routes.post(f"{ONE_COMMENT}/restore")
def restore(task_id: str, comment_id: int) -> CommentOnLine:
    """Bring back a draft that was dropped."""
    return _document(reviewing.set_dropped(task_id, comment_id, False))


@routes.post("/tasks/<task_id>/review")
def decide(task_id: str, body: Decision) -> shapes.Task:
    """Approve a task's work, or return it to the agent with every draft as one revision."""
    return documents.task(reviewing.decide(task_id, body))


def _document(comment: LineComment) -> CommentOnLine:
    return _placed(reviewing.placed(comment.task, [comment])[0])


def _placed(placed: Placed) -> CommentOnLine:
    now = placed.spot[1] if placed.spot and not placed.is_outdated else None
    return fill(
        CommentOnLine, placed.comment, at=timestamp(placed.comment.at), currentLine=now, isOutdated=placed.is_outdated
    )
