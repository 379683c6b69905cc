"""Which workflow a task gets, and which of its columns a person means."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fusion.errors import BadInput
from fusion.store import settings
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import listed, one_line
from fusion.workflow import answers, library
from fusion.workflow.graph import Column, Graph, Role


def workflow(project: Project, name: str | None) -> Graph:
    """By its id, or as a person would type it. With no name, the project's."""
    if not name:
        return library.load(settings.of(project).workflow, project.id)
    try:
        return library.load(name, project.id)
    except BadInput:
        found = [each for each in library.every(project.id) if goes_by(each, name)]
        if not found:
            raise
    if found[1:]:
        raise BadInput(f"{one_line(name, 80)} could be {listed([each.id for each in found])}. Give the whole id.")
    return found[0]


def goes_by(graph: Graph, name: str) -> bool:
    return name.strip().casefold() in map(str.casefold, (graph.id, graph.id.partition(":")[2], graph.name))


def saved(workflow_id: str, project_id: int | None = None) -> Graph | None:
    with suppress(BadInput):
        return library.load(workflow_id, project_id)
    return None


def usual(project: Project) -> Graph:
    """For drawing, which must go on when the setting names a workflow that has been deleted."""
    return saved(settings.of(project).workflow, project.id) or library.load()


def require_offered(workflow_id: str, project_id: int | None = None) -> None:
    if library.load(workflow_id, project_id).id not in (each.id for each in library.every()):
        raise BadInput(f"Fusion keeps the workflow {workflow_id} for its own use. Choose another.", "UNKNOWN_WORKFLOW")


def landing_by(project: Project, graph: Graph, strategy: str = "") -> Graph:
    """The graph that a task gets, with the project's merge strategy unless another is named."""
    return library.STRATEGIES[strategy or settings.of(project).merge_strategy](graph)


def check_race(graph: Graph, models: Sequence[str]) -> None:
    if models and not any(edge.when == "outcome:race" for edge in graph.edges):
        raise BadInput(f"The workflow {graph.name} has no race. Leave the race out, or choose another workflow.")


def successor(task: Task) -> Graph:
    """For a task that is made from this one: its workflow as saved now, unless that is gone or has no room for it."""
    with suppress(BadInput):
        graph = library.load(task.graph.id, task.project_id)
        answers.groups(graph, task.groups)
        answers.fields(undemanding(graph), task.fields)
        return graph
    return task.graph


def undemanding(graph: Graph) -> Graph:
    """For a task that no person is there to fill in. An alert must not be lost for want of a field."""
    return replace(graph, fields=tuple(replace(each, required=False) for each in graph.fields))


def column(project: Project, graph: Graph, name: str, role: Role | None = None) -> Column:
    """One of its own, or else its counterpart of the project's column, or of the role, that has this name.

    A board gives the `role` of the column that it drew, since two workflows may use one name for different things.
    """
    if not role:
        if own := named(graph, name):
            return own
        like = named(usual(project), name)
        name = like.id if like else name.casefold()
        role = like.role if like else next((each for each in Role if each == name), None)
    if not role:
        return graph.column_named(name)
    if (found := counterpart(graph, name, role)).role is not role:
        choices = listed([each.name for each in graph.columns if each.entry], 12)
        raise BadInput(f"{graph.name} has no column of that kind. It has {choices}.", "UNKNOWN_COLUMN")
    return found


def named(graph: Graph, name: str) -> Column | None:
    """An id counts before a name."""
    wanted = name.casefold()
    by_name = (each for each in graph.columns if each.name.casefold() == wanted)
    return next((each for each in graph.columns if each.id == wanted), next(by_name, None))


def counterpart(graph: Graph, column_id: str, role: Role) -> Column:
    """The column of this graph that stands for one of any other."""
    return next((each for each in graph.columns if (each.id, each.role) == (column_id, role)), graph.column_for(role))
