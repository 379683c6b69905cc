from flask import Blueprint, Response, request

from fusion.api import exchange
from fusion.tasks import changes, documents, line_comments, looks, reviewing
from fusion.tasks.documents import Document
from fusion.tasks.line_comments import LineComment
from fusion.tasks.models import find
from fusion.tasks.reviewing import CommentText, Decision, NewComment, Seen

routes = Blueprint("reviews", __name__)

ONE_COMMENT = "/tasks/<task_id>/line-comments/<int(max=2147483647):comment_id>"


@routes.get("/tasks/<task_id>/files")
def files(task_id: str) -> Response:
    """List the files that a task changes, or has changed since the commit `since`."""
    found, start = changes.of(find(task_id), request.args.get("since")), exchange.number("after")
    page = found.files[start : start + exchange.limit() + 1] if found else []
    return exchange.paged([documents.file(each) for each in page], range(start + 1, start + len(page) + 1))


@routes.get("/tasks/<task_id>/evidence")
def evidence(task_id: str) -> Document:
    """Sum up a task's work: its size, its latest tests and verdict, and its cost."""
    return documents.summary(find(task_id))


@routes.get("/tasks/<task_id>/look")
def look(task_id: str) -> Document:
    """Give a task's present commit, and the one that the user saw before it."""
    task = find(task_id)
    return {"head": task.head, "since": looks.last(task)}


@routes.put("/tasks/<task_id>/look")
def saw(task_id: str) -> Document:
    """Remember that the user has seen a commit of a task."""
    reviewing.saw(task_id, Seen.parse(exchange.body()).head)
    return look(task_id)


@routes.get("/tasks/<task_id>/line-comments")
def comments(task_id: str) -> Response:
    """List the drafts, sent comments and reviewer's findings on a task's lines."""
    task, after = find(task_id), exchange.number("after")
    found = [each for each in line_comments.of(task) if each.id > after][: exchange.limit() + 1]
    shown = [documents.line_comment(each) for each in reviewing.placed(task, found)]
    return exchange.paged(shown, [each.id for each in found])


@routes.post("/tasks/<task_id>/line-comments")
def draft(task_id: str) -> tuple[Document, int]:
    """Draft a comment on a line."""
    return _document(reviewing.draft(task_id, NewComment.parse(exchange.body()))), 201


@routes.patch(ONE_COMMENT)
def reword(task_id: str, comment_id: int) -> Document:
    """Change the text of a draft."""
    return _document(reviewing.reword(task_id, comment_id, CommentText.parse(exchange.body()).text))


@routes.delete(ONE_COMMENT)
def drop(task_id: str, comment_id: int) -> Document:
    """Drop a draft."""
    return _document(reviewing.set_dropped(task_id, comment_id, True))


@routes.post(f"{ONE_COMMENT}/restore")
def restore(task_id: str, comment_id: int) -> Document:
    """Bring back a draft that was dropped."""
    return _document(reviewing.set_dropped(task_id, comment_id, False))


@routes.post("/tasks/<task_id>/review")
def decide(task_id: str) -> Document:
    """Approve a task's work, or return it to the agent with every draft as one revision."""
    return documents.task(reviewing.decide(task_id, Decision.parse(exchange.body())))


def _document(comment: LineComment) -> Document:
    return documents.line_comment(reviewing.placed(comment.task, [comment])[0])
