"""What the verbs accept, from any door."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fusion.inputs import Input, Words
from fusion.tasks.models import Priority
from fusion.tasks.schemas import Title, Within

USUAL_QUESTIONS = 6
MOST_QUESTIONS = 20
MOST_SUBTASKS = 30

Number = Annotated[int, Field(ge=1, le=2**31 - 1)]
Prose = Annotated[str, Field(max_length=100_000)]
Name = Annotated[Words, Field(max_length=100), AfterValidator(str.strip)]
Item = Annotated[Words, Field(max_length=10_000), AfterValidator(str.strip)]


class NewInterview(Within):
    description: Annotated[Words, Field(max_length=100_000)]
    priority: Priority = Priority.NORMAL
    max_questions: Annotated[int, Field(ge=0, le=MOST_QUESTIONS)] = USUAL_QUESTIONS


class Answer(Input):
    """`question` is the question's id. Left out, it is the open one."""

    question: Number | None = None
    chosen: Annotated[list[str], Field(max_length=20)] = Field(default_factory=list)
    text: Annotated[str, Field(max_length=20_000)] = ""
    you_decide: bool = False


class DraftChanges(Input):
    title: Title | None = None
    description: Words | None = None
    priority: Priority | None = None


class Subtask(Input):
    """`id` is any number that no other subtask of the list has. `dependencies` holds such numbers."""

    id: Number
    title: Title = ""
    description: Prose = ""
    dependencies: Annotated[list[Number], Field(max_length=MOST_SUBTASKS)] = Field(default_factory=list)


class Subtasks(Input):
    subtasks: Annotated[list[Subtask], Field(max_length=MOST_SUBTASKS)]


class ListName(Input):
    name: Name


class NewTodo(Input):
    text: Item


class TodoChanges(Input):
    """`position` counts from 0."""

    text: Item | None = None
    done: bool | None = None
    position: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
