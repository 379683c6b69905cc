"""Errors that several verbs raise."""

from fusion.errors import WrongState
from fusion.tasks.models import Task


def already_landed(task: Task) -> WrongState:
    return WrongState(f"{task.id} has landed. Describe any further change as a new task.", "ALREADY_LANDED")


def a_part(task: Task) -> WrongState:
    return WrongState(f"{task.id} is a part of {task.entered_for}. Do that to {task.entered_for}.", "A_PART")
