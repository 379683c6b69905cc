"""The tabs of a task's page. Each is a function that returns its regions, among them one named `tab`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.web.pages import Regions

Draw = Callable[[Task, Card], Regions]


@dataclass(frozen=True)
class Tab:
    name: str
    draw: Draw
    position: int
    wide: bool = False  # It takes the room of the task's details.
    behaviours: str = ""  # Its own scripts, from static/js.
    applies: Callable[[Task], Any] = bool  # Whether a task's page offers it.
    follows_others: bool = False  # It also shows the progress of other tasks.
    label: str = ""  # If not its name.


TABS: dict[str, Tab] = {}
SOURCES: list[Callable[[Task], list[Tab]]] = []  # Of tabs that come and go.


def task_tab(name: str, position: int, **more: Any) -> Callable[[Draw], Draw]:
    def register(draw: Draw) -> Draw:
        TABS[name] = Tab(name, draw, position, **more)
        return draw

    return register


def of(task: Task) -> list[Tab]:
    every = [*TABS.values(), *(tab for source in SOURCES for tab in source(task))]
    return sorted((tab for tab in every if tab.applies(task)), key=lambda tab: tab.position)
