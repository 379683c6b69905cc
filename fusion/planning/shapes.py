"""The shapes of the JSON documents about interviews, to-do lists and imports."""

from typing import Literal

from typing_extensions import TypedDict

from fusion.planning.models import Stage
from fusion.tasks.models import Priority
from fusion.tasks.standing import Status


class GivenAnswer(TypedDict):
    chosen: list[str]
    text: str
    youDecide: bool


class Question(TypedDict):
    id: int
    question: str
    why: str
    options: list[str]
    multiple: bool
    answer: GivenAnswer | None


class Draft(TypedDict):
    title: str
    description: str
    priority: Priority


class ProposedSubtask(TypedDict):
    id: int
    title: str
    description: str
    dependencies: list[int]


class Interview(TypedDict):
    """`original` is the task that it breaks down, and `tasks` are those that it became.

    If its `aim` is something else, such as a mission, `became` is the path of that thing's page.
    """

    id: int
    projectId: int
    headline: str
    idea: str
    original: str | None
    stage: Stage | Literal["discarded"]
    status: Status
    reason: str
    activity: str
    maxQuestions: int
    questions: list[Question]
    draft: Draft | None
    subtasks: list[ProposedSubtask]
    tasks: list[str]
    aim: str
    became: str
    since: str


class TodoList(TypedDict):
    id: int
    projectId: int
    name: str
    deleted: bool


class TodosTask(TypedDict):
    id: str
    status: Status


class Todo(TypedDict):
    id: int
    listId: int
    text: str
    done: bool
    deleted: bool
    task: TodosTask | None
    interviewId: int | None


class ImportedRow(TypedDict):
    """`row` is its place in the file. In a dry run, a new row has no id."""

    row: str
    id: str | None
    title: str
    priority: Priority
    done: bool
    dependencies: list[str]
    isNew: bool


class ImportReport(TypedDict):
    dryRun: bool
    summary: str
    notes: list[str]
    rows: list[ImportedRow]
