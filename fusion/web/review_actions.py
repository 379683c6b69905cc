"""The forms of a review."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import uploads
from fusion.api.reviews import ONE_COMMENT
from fusion.tasks import reviewing
from fusion.tasks.line_comments import LineComment
from fusion.tasks.reviewing import CommentText, Decision, NewComment, Seen
from fusion.web import replies
from fusion.web.pages import part
from fusion.web.replies import Undo

routes = Blueprint("review_actions", __name__)


@routes.post("/tasks/<task_id>/line-comments")
def draft(task_id: str) -> ResponseReturnValue:
    return _saved(reviewing.draft(task_id, NewComment.parse(replies.form_fields())))


@routes.post(ONE_COMMENT)
def reword(task_id: str, comment_id: int) -> ResponseReturnValue:
    return _saved(reviewing.reword(task_id, comment_id, CommentText.parse(replies.form_fields()).text))


@routes.post(f"{ONE_COMMENT}/drop")
def drop(task_id: str, comment_id: int) -> ResponseReturnValue:
    reviewing.set_dropped(task_id, comment_id, True)
    return replies.stay("Dropped the draft.", undo=Undo(url_for(".restore", task_id=task_id, comment_id=comment_id)))


@routes.post(f"{ONE_COMMENT}/restore")
def restore(task_id: str, comment_id: int) -> ResponseReturnValue:
    reviewing.set_dropped(task_id, comment_id, False)
    return replies.stay("The draft is back.")


@routes.post("/tasks/<task_id>/look")
def saw(task_id: str) -> ResponseReturnValue:
    reviewing.saw(task_id, Seen.parse(replies.form_fields()).head)
    return replies.stay()


@routes.post("/tasks/<task_id>/review")
@uploads.taken
def decide(task_id: str) -> ResponseReturnValue:
    decision = Decision.parse(replies.form_fields())
    reviewing.decide(task_id, decision, uploads.given())
    return replies.stay(
        "Approved. It joins the merge queue." if decision.verdict == "approve" else "Sent to the agent."
    )


def _saved(comment: LineComment) -> ResponseReturnValue:
    if request.htmx:
        return part("tasks/line_comments.html", "note", comment.task, comment)
    return replies.stay("Saved as a draft.")
