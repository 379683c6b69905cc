"""A person's review: draft comments on lines, then approve the work or return it with them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field

from fusion.errors import BadInput, NotFound, WrongState
from fusion.inputs import Input, Words
from fusion.repo import diffs
from fusion.repo.repository import Repository
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.tasks import authoring, changes, line_comments, looks, steering
from fusion.tasks.attachments import Upload
from fusion.tasks.line_comments import LineComment, Placed, Side
from fusion.tasks.models import Task, find
from fusion.text import one_line
from fusion.workflow.graph import Role

MOST_DRAFTS = 200

ObjectId = Annotated[str, Field(pattern=f"^{changes.OBJECT_ID}$")]


class CommentText(Input):
    text: Annotated[Words, Field(max_length=line_comments.LONGEST_TEXT)]


class NewComment(CommentText):
    path: Annotated[Words, Field(max_length=4096)]
    line: int = Field(ge=1, lt=2**31)
    side: Side = Side.NEW
    blob: ObjectId | None = Field(None, description="The version of the file that was read, if not the present one")


class Decision(Input):
    verdict: Literal["approve", "return"]
    text: str = ""
    head: ObjectId | None = Field(None, description="The commit that was read. Approval is refused for any other")


class Seen(Input):
    head: ObjectId


def draft(task_id: str, new: NewComment) -> LineComment:
    task = find(task_id)
    if not (blob := new.blob):
        file = changes.required(task).file(new.path)
        blob = file.old_blob if new.side is Side.OLD else file.new_blob
    if (code := line_comments.quote(Repository(task.project).git, blob, new.line)) is None:
        raise BadInput(f"{one_line(new.path)} has no line {new.line} on the {new.side} side.", "NO_SUCH_LINE")
    with transaction():
        if find(task_id).is_put_away:
            raise WrongState(f"{task.id} is no longer being worked on, so no agent would read it.", "TASK_FINISHED")
        if len(line_comments.drafts(task)) >= MOST_DRAFTS:
            raise WrongState(f"A review holds {MOST_DRAFTS} comments. Send these first.", "TOO_MANY_DRAFTS")
        announce(Change(task.project_id, task.id, chatter=True))
        return LineComment.create(task=task, **new.model_dump(exclude={"blob"}), blob=blob, code=code)


def reword(task_id: str, comment_id: int, text: str) -> LineComment:
    with _changing(task_id, comment_id) as comment:
        comment.text = text
    return comment


def set_dropped(task_id: str, comment_id: int, dropped: bool) -> LineComment:
    with _changing(task_id, comment_id) as comment:
        comment.dropped = dropped
    return comment


def saw(task_id: str, head: str) -> None:
    task = find(task_id, deleted_too=True)
    looks.note(task, changes.known_commit(task, head))


def decide(task_id: str, decision: Decision, files: Sequence[Upload] = ()) -> Task:
    return (_approve if decision.verdict == "approve" else _return)(task_id, decision, files)


def send_back(task_id: str, text: str) -> Task:
    """Drafts on lines go with it."""
    if line_comments.drafts(find(task_id)):
        return _return(task_id, Decision(verdict="return", text=text, head=None))
    return steering.send_back(task_id, text)


def placed(task: Task, comments: Sequence[LineComment]) -> list[Placed]:
    """In the task's whole diff as it is now."""
    if not comments or not (now := changes.of(task)):
        return [Placed(each) for each in comments]
    blobs = {path: (file.old_blob, file.new_blob) for file in now.files for path in (file.old_path, file.path)}
    for path in {each.path for each in comments} - blobs.keys():
        blobs[path] = (same := diffs.blob(now.git, now.head, path)), same
    return [line_comments.place(now.git, each, *blobs[each.path]) for each in comments]


def _approve(task_id: str, decision: Decision, files: Sequence[Upload]) -> Task:
    with transaction():
        task = find(task_id)
        if decision.head not in (None, task.head):
            raise WrongState(f"{task.id} has changed since you read it. Look at what is new first.", "HEAD_MOVED")
        if files:
            authoring.attach(task_id, files, decision.text)
        else:
            authoring.note(task, decision.text)
        return steering.merge(task_id)


def _return(task_id: str, decision: Decision, files: Sequence[Upload] = ()) -> Task:
    """Every draft goes in one message. An executor that is at work hears it without being stopped."""
    task = find(task_id)
    spots = {each.comment.id: each.spot for each in placed(task, line_comments.drafts(task))}
    seen = changes.known_commit(task, decision.head) if decision.head else task.head
    with transaction():
        task = find(task_id)
        drafts = sorted(line_comments.drafts(task), key=lambda each: (each.path, each.line))
        if not (drafts or files or decision.text.strip()):
            raise BadInput("Say what should change, or comment on a line.", "NOTHING_TO_SEND")
        LineComment.update(sent_at=time.time()).where(LineComment.id.in_([each.id for each in drafts])).execute()
        if seen:
            looks.note(task, seen)
        comments = [Placed(each, spots.get(each.id, (each.side, each.line))) for each in drafts]
        is_building = task.cursor == task.graph.entry(Role.WORK) and not (task.ask or task.paused or task.is_put_away)
        send = authoring.comment if is_building else steering.send_back
        return authoring.say(send, task_id, line_comments.for_agent(decision.text, comments), files)


@contextmanager
def _changing(task_id: str, comment_id: int) -> Iterator[LineComment]:
    with transaction():
        task = find(task_id)
        if not (comment := LineComment.get_or_none(LineComment.task == task, LineComment.id == comment_id)):
            raise NotFound(f"{task.id} has no such comment.", "COMMENT_NOT_FOUND")
        if comment.state != "draft":
            raise WrongState("Only a draft of yours can be changed.", "NOT_A_DRAFT")
        yield comment
        comment.save()
        announce(Change(task.project_id, task.id, chatter=True))
