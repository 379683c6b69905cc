"""What a person or the reviewer says about one line of a task's work.

A comment is tied to a line of one version of a file. It follows that line through later versions for as long as the
line itself is unchanged, and is outdated from then on.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from peewee import AutoField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, TextField

from fusion.harness import prompts
from fusion.repo import diffs
from fusion.repo.git import Git
from fusion.store.database import Row
from fusion.tasks.evidence import Review
from fusion.tasks.models import Task

LONGEST_TEXT = 10_000
LONGEST_QUOTE = 500


class Side(StrEnum):
    OLD = "old"
    NEW = "new"


class LineComment(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    task = ForeignKeyField(Task)
    review = ForeignKeyField(Review, null=True, index=False)  # Set for a finding of the reviewer.
    review_id: int | None
    sent_at = DoubleField(null=True)
    dropped = BooleanField(default=False)
    side = CharField(default=Side.NEW)
    blob = CharField()  # Empty for a finding that names a line which does not exist.
    line = IntegerField()
    path = TextField()
    code = TextField()
    text = TextField()

    @property
    def state(self) -> str:
        return "finding" if self.review_id else "sent" if self.sent_at else "draft"


@dataclass(frozen=True)
class Placed:
    """A comment, and where its line is in one diff."""

    comment: LineComment
    spot: tuple[str, int] | None = None  # A side and a line.

    @property
    def is_outdated(self) -> bool:
        return bool(self.comment.blob) and (not self.spot or self.spot[0] != self.comment.side)


def of(task: Task) -> list[LineComment]:
    """Oldest first."""
    return list(LineComment.select().where(LineComment.task == task, ~LineComment.dropped).order_by(LineComment.id))


def drafts(task: Task) -> list[LineComment]:
    return [each for each in of(task) if each.state == "draft"]


def findings(review: Review) -> list[LineComment]:
    return [each for each in of(review.task) if each.review_id == review.id]


def on_file(comments: Sequence[LineComment], file: diffs.FileChange) -> list[LineComment]:
    return [each for each in comments if each.path in (file.path, file.old_path)]


def quote(git: Git, blob: str, line: int) -> str | None:
    """None if there is no such line."""
    code = diffs.line_of(git, blob, line)
    return code and code[:LONGEST_QUOTE].replace("\0", "\N{REPLACEMENT CHARACTER}")


def place(git: Git, comment: LineComment, old_blob: str, new_blob: str) -> Placed:
    """One whose line has since been changed stands at the removed line, if the diff has that."""
    blobs = {Side.NEW: new_blob, Side.OLD: old_blob}
    for side in dict.fromkeys((Side(comment.side), Side.OLD)):
        if line := diffs.follow(git, comment.blob, blobs[side], comment.line):
            return Placed(comment, (side, line))
    return Placed(comment)


def for_agent(words: str, placed: Sequence[Placed]) -> str:
    return prompts.render("feedback/line_comments", words=words.strip(), placed=placed)
