"""Agents, heartbeats, mail and approvals as JSON, the same for the API, for `--json` and for MCP clients."""

import json
from typing import Any, Literal

from typing_extensions import TypedDict

from fusion.agents import approvals, assignments, models, notebook, overview, presets
from fusion.agents.models import Period, Trigger, Verdict, named
from fusion.agents.overview import Progress, Seat, Seen, SeenRun, State
from fusion.agents.policy import Rule
from fusion.memory.memory import version_of
from fusion.store.projects import Project
from fusion.tasks.documents import timestamp, timestamp_if
from fusion.tasks.models import Task
from fusion.tasks.shapes import fill


class AgentSpending(TypedDict):
    """`dollars` is null if no call's price is known. With any `unpricedCalls`, the true amount is at least this."""

    dollars: float | None
    tokens: int
    unpricedCalls: int


class AgentDay(AgentSpending):
    day: str
    calls: int


class ListedAgent(TypedDict):
    """`spent` is for its budget's present period. `runId` is the heartbeat that is queued, running or failed."""

    id: int
    projectId: int
    slug: str
    name: str
    title: str
    icon: str
    role: str
    managerId: int | None
    model: str
    skills: list[str]
    schedule: str
    budgetDollars: float
    budgetTokens: int
    budgetPeriod: Period
    permissions: dict[str, Rule]
    ephemeral: Literal[False]
    state: State
    reason: str
    spent: AgentSpending
    openTasks: int
    unread: int
    runId: int | None
    nextWakeAt: str | None
    createdAt: str


class Agent(ListedAgent):
    soul: str
    instructions: str


class EphemeralAgent(TypedDict):
    """The worker of a task, or its child, while it works."""

    id: str
    projectId: int
    name: str
    role: str
    ephemeral: Literal[True]
    state: State
    taskId: str
    activity: str


class AgentInChart(TypedDict):
    id: int
    slug: str
    name: str
    role: str
    icon: str
    reports: list["AgentInChart"]


class AgentPreset(TypedDict):
    id: str
    name: str
    role: str
    title: str
    icon: str
    soul: str
    instructions: str


class Heartbeat(TypedDict):
    id: int
    agentId: int
    trigger: Trigger
    status: Progress
    reason: str
    summary: str
    cost: float | None
    tokens: int
    createdAt: str
    startedAt: str | None
    endedAt: str | None


class Mail(TypedDict):
    """`sender` and `recipient` are slugs, or `user`. Fusion and routines send mail too."""

    id: int
    projectId: int
    threadId: int
    sender: str
    recipient: str
    text: str
    unread: bool
    sentAt: str


class Approval(TypedDict):
    """`tool` and `arguments` are the whole call."""

    id: int
    agentId: int
    taskId: str | None
    status: Verdict
    wantsTo: str
    tool: str
    arguments: dict[str, Any]
    note: str
    result: str
    askedAt: str


class TaskAssignment(TypedDict):
    taskId: str
    agentId: int | None
    assignee: str
    checkedOutBy: int | None
    checkedOutAt: str | None


class AgentMemory(TypedDict):
    content: str
    version: str


def listed(seen: Seen) -> ListedAgent:
    return fill(
        ListedAgent,
        seen.agent,
        ephemeral=False,
        state=seen.state,
        reason=seen.reason,
        spent=fill(AgentSpending, seen.spent),
        openTasks=seen.open_tasks,
        unread=seen.unread,
        nextWakeAt=timestamp_if(seen.next_at),
        createdAt=timestamp(seen.agent.created_at),
    )


def agent(row: models.Agent) -> Agent:
    return {**listed(overview.one(row)), "soul": row.soul, "instructions": row.instructions}


def workers(project: Project) -> list[EphemeralAgent]:
    return [fill(EphemeralAgent, each, ephemeral=True, state=State.RUNNING) for each in overview.workers(project)]


def chart(project: Project) -> list[AgentInChart]:
    reports = overview.chart(project)

    def below(seat: Seat) -> AgentInChart:
        return fill(AgentInChart, seat, reports=[below(each) for each in reports.get(seat.id, ())])

    return [below(each) for each in reports[None]]


def all_presets() -> list[AgentPreset]:
    found = ({**each, "id": key} for key, each in presets.every().items())
    return [
        fill(AgentPreset, None, **{name: each.get(name, "") for name in AgentPreset.__annotations__}) for each in found
    ]


def day(row: models.AgentSpend) -> AgentDay:
    return fill(AgentDay, row, dollars=row.known_dollars)


def run(seen: SeenRun) -> Heartbeat:
    row = seen.run
    times = {
        "createdAt": timestamp_if(row.created_at),
        "startedAt": timestamp_if(row.started_at),
        "endedAt": timestamp_if(row.ended_at),
    }
    return fill(Heartbeat, row, status=seen.status, reason=seen.reason, cost=seen.cost, tokens=seen.tokens, **times)


def one_run(row: models.Heartbeat) -> Heartbeat:
    return run(overview.seen_runs(row.agent.project, [row])[0])


def mail(row: models.Mail) -> Mail:
    return fill(Mail, row, sentAt=timestamp(row.sent_at))


def approval(row: models.Approval, verdict: Verdict) -> Approval:
    return fill(Approval, row, status=verdict, arguments=json.loads(row.arguments), askedAt=timestamp(row.asked_at))


def one_approval(row: models.Approval) -> Approval:
    return approval(*approvals.with_verdicts([row])[0])


def assignment(task: Task) -> TaskAssignment:
    holder = named(task.project_id, task.assignee)
    return held(task, holder.id if holder else None, assignments.checked_out_at(task))


def held(task: Task, agent_id: int | None, since: float | None) -> TaskAssignment:
    return TaskAssignment(
        taskId=task.id,
        agentId=agent_id,
        assignee=task.assignee,
        checkedOutBy=agent_id if since else None,
        checkedOutAt=timestamp_if(since),
    )


def memory(row: models.Agent) -> AgentMemory:
    text = notebook.of(row).read()
    return AgentMemory(content=text, version=version_of(text))
