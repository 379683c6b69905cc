"""Workflows as the API, the command line and agent tools give them."""

from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from fusion.designer import commands, controls, files
from fusion.designer.rehearsal import Ending, Rehearsal
from fusion.errors import BadInput
from fusion.workflow import validation
from fusion.workflow.graph import END, Column, Edge, Graph, Group, Node, TaskField
from fusion.workflow.kinds import KINDS
from fusion.workflow.library import CUSTOM

END_SUMMARY = "The task is finished. It belongs in the done column."


class WorkflowDefinition(TypedDict):
    """With `version`, it replaces only the workflow that has that version."""

    id: NotRequired[str]
    name: str
    description: NotRequired[str]
    columns: list[Column]
    nodes: list[Node]
    edges: list[Edge]
    groups: NotRequired[list[Group]]
    fields: NotRequired[list[TaskField]]
    version: NotRequired[str]


class ListedWorkflow(TypedDict):
    id: str
    name: str
    description: str
    readOnly: bool
    columns: list[Column]
    groups: list[Group]
    fields: list[TaskField]


class UnapprovedCommand(TypedDict):
    node: str
    command: str


class Workflow(ListedWorkflow):
    nodes: list[Node]
    edges: list[Edge]
    version: str
    unapprovedCommands: list[UnapprovedCommand]


class WorkflowProblem(TypedDict):
    """`part` is node, edge, column, group, field or workflow, or else file if it could not be read."""

    part: str
    name: str
    message: str


class WorkflowReport(TypedDict):
    valid: bool
    problems: list[WorkflowProblem]
    unapprovedCommands: list[UnapprovedCommand]


class KindOption(TypedDict):
    name: str
    type: controls.Type
    help: str
    required: bool
    default: Any
    choices: list[str]
    isCommand: bool


class Kind(TypedDict):
    name: str
    summary: str
    yields: list[str]
    options: list[KindOption]


class Budget(TypedDict):
    spent: int
    of: int


class DryRunVisit(TypedDict):
    node: str
    within: str
    skipped: bool
    outcome: str
    budget: Budget | None
    note: str


class DryRun(TypedDict):
    ending: Ending
    reason: str
    path: list[DryRunVisit]


def listed(graph: Graph) -> ListedWorkflow:
    whole = {**files.as_data(graph), "readOnly": not graph.id.startswith(CUSTOM)}
    return cast(ListedWorkflow, {name: whole[name] for name in ListedWorkflow.__annotations__})


def workflow(graph: Graph) -> Workflow:
    more = {"version": files.version(graph), "unapprovedCommands": unapproved(graph)}
    return cast(Workflow, {**listed(graph), **files.as_data(graph), **more})


def unapproved(graph: Graph) -> list[UnapprovedCommand]:
    return [UnapprovedCommand(node=each.node.id, command=each.text) for each in commands.unapproved(graph)]


def report(content: bytes | str) -> WorkflowReport:
    try:
        graph = files.read(content)
    except BadInput as error:
        unreadable = WorkflowProblem(part="file", name="", message=str(error))
        return WorkflowReport(valid=False, problems=[unreadable], unapprovedCommands=[])
    found = [WorkflowProblem(part=each.part, name=each.name, message=str(each)) for each in validation.problems(graph)]
    return WorkflowReport(valid=not found, problems=found, unapprovedCommands=unapproved(graph))


def kinds() -> list[Kind]:
    found = [
        Kind(name=name, summary=kind.summary, yields=list(kind.yields), options=_options(name))
        for name, kind in list(KINDS.items())
    ]
    return sorted([*found, Kind(name=END, summary=END_SUMMARY, yields=[], options=[])], key=lambda each: each["name"])


def dry_run(rehearsal: Rehearsal) -> DryRun:
    path = [
        DryRunVisit(
            node=each.node.id,
            within=each.within,
            skipped=not each.visit,
            outcome=each.outcome,
            budget=Budget(spent=each.budget[0], of=each.budget[1]) if each.budget else None,
            note=each.note,
        )
        for each in rehearsal.stops
    ]
    return DryRun(ending=rehearsal.ending, reason=rehearsal.reason, path=path)


def _options(kind: str) -> list[KindOption]:
    return [
        KindOption(
            name=each.name,
            type=each.type,
            help=each.help,
            required=each.required,
            default=each.default,
            choices=list(each.choices),
            isCommand=each.is_command,
        )
        for each in controls.of_kind(kind).values()
    ]
