"""The workflow of an imported row, and what the row's other cells say within it."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from fusion.planning.task_rows import TaskRow, plain
from fusion.store.projects import Project
from fusion.tasks import choosing
from fusion.tasks.schemas import NewTask, Within
from fusion.text import one_line
from fusion.workflow import answers
from fusion.workflow.graph import Graph, Role


class RowWorkflows:
    def __init__(self, project: Project, usual: Within) -> None:
        self._usual, self._graph = usual, cache(partial(choosing.workflow, project))
        self.read: set[str] = set()
        """The file's names for the cells that meant something."""

    def task(self, row: TaskRow, given: Mapping[str, object]) -> NewTask:
        """Checked as `create` would check it, so that a dry run finds the mistake."""
        graph = self._graph(row.workflow or self._usual.workflow_id)
        within = {"workflowId": graph.id} if row.workflow else self._usual.within
        column = graph.column_for(Role.DONE).id if row.done else None
        new = NewTask.parse({**given, **self._with_cells(within, row, graph), "column": column})
        answers.groups(graph, new.groups)
        answers.fields(choosing.undemanding(graph) if row.done else graph, new.fields)
        return new

    def _with_cells(self, within: dict[str, Any], row: TaskRow, graph: Graph) -> dict[str, Any]:
        """Other tools have groups and fields of their own, so those names count only beside a workflow."""
        own = {plain(name): each.id for each in graph.fields for name in (each.label, each.id) if not row.from_fusion}
        fields = dict(within.get("fields", {}))
        for name, value in row.others.items():
            meaning, is_blank = plain(name), value in (None, "")
            if meaning in own:
                fields |= {} if is_blank else {own[meaning]: value}
            elif row.workflow and meaning == "fields" and isinstance(value, dict):
                fields |= value
            elif row.workflow and meaning in ("groups", "fast"):
                said = _groups(value) if meaning == "groups" and isinstance(value, str) else value
                within = within if is_blank else {**within, meaning: said}
            else:
                continue
            self.read.add(one_line(name, 40))
        return {**within, "fields": fields}


def _groups(cell: str) -> list[str]:
    return [each for each in re.split(r"[\s,;|]+", cell.lower()) if each not in ("", "none")]
