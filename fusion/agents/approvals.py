"""A call that waits for a person. It is stored whole, and one approval is good for that call, once."""

import hashlib
import json
import re
import time

from peewee import ModelSelect

from fusion.agents.models import Agent, Approval, Verdict
from fusion.errors import BadInput
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import one_line
from fusion.workflow.outcomes import Ask

MOST_PENDING = 20  # From one agent's heartbeats.

_UNSEEN = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e007f]"
)


def standing(agent: Agent, tool: str, arguments: str, task: Task | None = None) -> Approval | None:
    """The approval that this very call has asked for, and has not yet used."""
    same = (Approval.agent == agent, Approval.digest == _digest(tool, arguments), ~Approval.is_spent)
    place = (Approval.task_id == task.id) & (Approval.visit == task.visit) if task else Approval.task_id.is_null()
    return Approval.get_or_none(*same, place)


def ask(
    agent: Agent, wants_to: str, tool: str, arguments: str, *, task: Task | None = None, chain_id: int | None = None
) -> Approval:
    """Callers hold the transaction."""
    if task:
        _lapse(Approval.task_id == task.id)
    elif pending().where(Approval.agent == agent, Approval.task_id.is_null()).count() >= MOST_PENDING:
        raise BadInput(f"Not done: {MOST_PENDING} of your requests are waiting for the user already.")
    call = {"tool": tool, "arguments": arguments, "digest": _digest(tool, arguments)}
    place = {"task_id": task.id, "visit": task.visit} if task else {"chain_id": chain_id}
    asked = Approval.create(agent=agent, wants_to=wants_to, **call, **place)
    if not task:  # Its card says so.
        agent.record("asked", f"{agent.name} asks to {wants_to}: {headline(asked)}", approval=asked.id)
    return asked


def settle(approval: Approval, verdict: Verdict, note: str = "") -> None:
    approval.verdict, approval.note, approval.decided_at = verdict, note, time.time()
    approval.save()
    approval.agent.record(verdict, f"{verdict.capitalize()}: {headline(approval)}", approval=approval.id)


def spend(approval: Approval, result: str = "") -> None:
    approval.is_spent, approval.result = True, result
    approval.save()


def lapse(agent: Agent) -> None:
    _lapse(Approval.agent == agent)


def verdict(approval: Approval, task: Task | None) -> Verdict:
    """A task's card can answer too, or move on, and only the task records that."""
    if approval.verdict != Verdict.PENDING or not task:
        return Verdict(approval.verdict)
    if approval.wish in task.context.get("allowed", ()):
        return Verdict.APPROVED
    is_waiting = task.ask == Ask.PERMISSION and task.context.get("wish") == approval.wish and not task.is_put_away
    return Verdict.PENDING if is_waiting else Verdict.LAPSED


def awaited_by(task: Task) -> Approval | None:
    found = pending().where(Approval.task_id == task.id).get_or_none() if task.ask == Ask.PERMISSION else None
    return found if found and verdict(found, task) is Verdict.PENDING else None


def pending() -> "ModelSelect[Approval]":
    return Approval.select().where(Approval.verdict == Verdict.PENDING)


def listing(
    project: Project, *, agent: Agent | None = None, waiting: bool = False, after: int = 0, limit: int
) -> list[tuple[Approval, Verdict]]:
    """Newest first, each with its agent."""
    found = Approval.select(Approval, Agent.id, Agent.slug, Agent.name).join(Agent)
    found = found.where(Agent.id == agent.id if agent else Agent.project == project, Approval.id < (after or 2**62))
    if waiting:
        held = Task.select(Task.id).where(Task.ask == Ask.PERMISSION, ~Task.archived, ~Task.deleted)
        found = found.where(
            Approval.verdict == Verdict.PENDING, Approval.task_id.is_null() | Approval.task_id.in_(held)
        )
    judged = with_verdicts(list(found.order_by(-Approval.id).limit(limit)))
    return [pair for pair in judged if pair[1] is Verdict.PENDING or not waiting]


def with_verdicts(found: list[Approval]) -> list[tuple[Approval, Verdict]]:
    undecided = [each.task_id for each in found if each.task_id and each.verdict == Verdict.PENDING]
    tasks = {task.id: task for task in Task.select().where(Task.id.in_(undecided))}
    return [(each, verdict(each, tasks.get(each.task_id or ""))) for each in found]


def in_full(approval: Approval) -> dict[str, str]:
    """Each argument as text. A character that would hide or reorder others is written as its escape."""
    written = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in json.loads(approval.arguments).items()
    }
    return {_visible(name): _visible(text) for name, text in written.items()}


def headline(approval: Approval) -> str:
    return one_line(" ".join([approval.tool, *" · ".join(filter(None, in_full(approval).values())).split()]), 200)


def _visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _digest(tool: str, arguments: str) -> str:
    return hashlib.sha256(f"{tool} {arguments}".encode()).hexdigest()


def _lapse(which: object) -> None:
    Approval.update(verdict=Verdict.LAPSED, is_spent=True).where(Approval.verdict == Verdict.PENDING, which).execute()
