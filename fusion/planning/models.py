"""What is stored of work that is not a task yet."""

import time
from enum import StrEnum

from peewee import (
    AutoField,
    BooleanField,
    CharField,
    CompositeKey,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Priority, Task
from fusion.text import one_line

SUBJECT = "interview-"


class Stage(StrEnum):
    THINKING = "thinking"
    QUESTION = "question"
    DRAFT = "draft"
    SPLITTING = "splitting"
    SUBTASKS = "subtasks"
    DONE = "done"


MODELS_TURN = (Stage.THINKING, Stage.SPLITTING)
PERSONS_TURN = (Stage.QUESTION, Stage.DRAFT, Stage.SUBTASKS)


class Interview(Row):
    """The breakdown of a task is one too, which begins at the stage of splitting."""

    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    original = ForeignKeyField(Task, null=True)  # The task that is being broken down.
    original_id: str | None
    paused_original = BooleanField(default=False)  # If so, discarding this resumes it.
    stage = CharField(index=True)
    discarded = BooleanField(default=False)
    since = DoubleField(default=time.time)  # When the stage last changed.
    most_questions = IntegerField(default=0)
    enough = BooleanField(default=False)
    asked = IntegerField(default=0)  # Numbers the questions, so that an answer never meets another question.
    round = IntegerField(default=0)  # Counts changed answers, after which the model starts a new conversation.
    tasks = JSONField(default=list)  # Those that it ended in.
    aim = CharField(default="task")  # One of `interviewer.AIMS`.
    became = TextField(default="")  # The page of what it ended in, if that is no task.
    priority = CharField(default=Priority.NORMAL)
    title = TextField(default="")
    description = TextField(default="")
    idea = TextField()
    questions = JSONField(default=list)
    subtasks = JSONField(default=list)
    within = JSONField(default=dict)  # The workflow of its tasks, with their groups and fields.

    @property
    def subject(self) -> str:
        return f"{SUBJECT}{self.id}"

    @property
    def headline(self) -> str:
        return self.title or one_line(self.idea)

    @property
    def is_open(self) -> bool:
        return not self.discarded and self.stage != Stage.DONE


class TodoList(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    name = TextField()
    deleted = BooleanField(default=False)


class Todo(Row):
    id = AutoField()
    list = ForeignKeyField(TodoList)
    list_id: int
    position = IntegerField()
    done = BooleanField(default=False)
    deleted = BooleanField(default=False)
    task = ForeignKeyField(Task, null=True)
    task_id: str | None
    interview = ForeignKeyField(Interview, null=True)
    interview_id: int | None
    text = TextField()


class ImportedRow(Row):
    """Which task a row of a file became, so that it becomes no second one."""

    project = ForeignKeyField(Project, index=False)
    digest = CharField()
    task = ForeignKeyField(Task)
    task_id: str

    class Meta:
        primary_key = CompositeKey("project", "digest")
