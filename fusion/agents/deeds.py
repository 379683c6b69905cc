"""What an agent can do to the board and to other agents.

Each deed only writes to the database. So one that has to be asked about is stored, and carried out in the transaction
that approves it: exactly once, whatever crashes, and whichever kind of model asked.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from pydantic import Field

from fusion.agents import approvals, assignments, chains, mail, policy
from fusion.agents.models import USER, Agent, Assignment, Heartbeat, Mail, find, numbered
from fusion.agents.policy import Act, Rule
from fusion.agents.schemas import Letter, Note, RowId
from fusion.designer import tools as workflows
from fusion.engine.jobs import Attempt
from fusion.errors import BadInput, FusionError
from fusion.harness.tools import A, Arguments, Tool
from fusion.store import settings
from fusion.store.database import db
from fusion.tasks import authoring, steering
from fusion.tasks import models as tasks
from fusion.tasks.models import Priority, Task
from fusion.tasks.schemas import Fields, NewTask, TaskIds, Title
from fusion.text import one_line
from fusion.workflow import library
from fusion.workflow.outcomes import Ask

MOST_A_HEARTBEAT = 12


@dataclass(frozen=True)
class Actor:
    agent: Agent
    chain_id: int | None
    run_id: int | None = None


ON_TASK: list[Callable[[Actor, Task], None]] = []  # In the transaction in which an agent creates it.


class SendMail(Arguments):
    """Write to the user, or to another agent, who wakes to read it."""

    to: str = Field(description="user, or an agent's slug")
    text: Letter
    reply_to: RowId | None = Field(None, description="The id of the mail that this answers")

    def headline(self) -> str:
        return self.to

    def body(self) -> str:
        return self.text


class CreateTask(Arguments):
    """Put a task on the board. It is then planned, built, tested and landed, as its assignee."""

    title: Title
    description: Letter
    assignee: str = Field("", description="An agent's slug. Default: you")
    priority: Priority = Priority.NORMAL
    dependencies: TaskIds = Field(default_factory=list)
    workflow: str = Field("", max_length=500, description="An id from workflow_list. Default: the project's")
    fields: Fields = Field(default_factory=dict, description="Values for the workflow's own fields")

    def headline(self) -> str:
        return self.title

    def body(self) -> str:
        return self.description


class OnTask(Arguments):
    id: str = Field(description="Such as FN-1", max_length=40)

    def headline(self) -> str:
        return self.id


class DelegateTask(OnTask):
    """Give a task to another agent. You hear when it ends."""

    to: str = Field(description="An agent's slug")
    note: Note = ""


class CommentOnTask(OnTask):
    """Leave a message for the agents at work on a task."""

    text: Letter

    def body(self) -> str:
        return self.text


class RetryTask(OnTask):
    """Try a failed task again."""

    hint: Note = ""


class CheckOutTask(OnTask):
    """Take a task, so that it is yours and nobody can reassign it. If another agent has it, leave it."""


class ReleaseTask(OnTask):
    """Let others take a task that you have checked out."""


@dataclass(frozen=True)
class Deed(Generic[A]):
    arguments: type[A]
    do: Callable[[Actor, A], str]
    acts: Callable[[Agent, A], Sequence[Act]]
    """With none it can wake no agent, so it needs neither permission nor a step of the chain."""
    needs_a_person_to: Callable[[Agent, A], str] = lambda agent, call: ""
    """Words for a call that is asked about even where its acts are allowed."""


def tools(attempt: Attempt, actor: Actor) -> list[Tool[Any]]:
    return [
        Tool(name, deed.arguments, partial(_call, attempt, actor, name), changes_things=True)
        for name, deed in DEEDS.items()
    ]


def refusal(wants_to: str) -> BadInput:
    return BadInput(f"Not done: your permissions do not let you {wants_to}. Do not look for another way.", "BLOCKED")


def defer(actor: Actor, wants_to: str, name: str, call: Arguments) -> str:
    """Callers hold the transaction."""
    given = call.model_dump_json()
    asked = approvals.standing(actor.agent, name, given) or approvals.ask(
        actor.agent, wants_to, name, given, chain_id=actor.chain_id
    )
    return (
        f"Not done yet: it waits for the user, as request {asked.id}. Fusion does it if they approve. Do not repeat it."
    )


def _call(attempt: Attempt, actor: Actor, name: str, call: Arguments) -> str:
    try:
        with attempt.transaction():
            return _permitted(actor, name, call)
    except chains.RunOut:
        with attempt.transaction():
            if sentence := chains.tell_once(actor.chain_id, actor.agent.name):
                mail.deliver(actor.agent.project_id, actor.agent.slug, USER, sentence)
        raise
    except FusionError as error:
        raise BadInput(str(error)) from None


def _permitted(actor: Actor, name: str, call: Arguments) -> str:
    deed, agent = DEEDS[name], Agent.get_by_id(actor.agent.id)
    rule, wants_to = policy.rule_for(agent.permissions, acts := deed.acts(agent, call))
    if rule is Rule.BLOCK:
        raise refusal(wants_to)
    if weightier := deed.needs_a_person_to(agent, call):
        rule, wants_to = Rule.ASK, weightier
    has_room = (Heartbeat.id == actor.run_id, Heartbeat.deeds < MOST_A_HEARTBEAT)
    if actor.run_id and not Heartbeat.update(deeds=Heartbeat.deeds + 1).where(*has_room).execute():
        raise BadInput(f"Not done: one heartbeat may do {MOST_A_HEARTBEAT} things. Finish now.")
    if rule is Rule.ASK:
        with db.savepoint() as rehearsal:  # Nobody is asked to approve what cannot be done.
            deed.do(actor, call)
            rehearsal.rollback()
        return defer(actor, wants_to, name, call)
    if acts:
        chains.take_step(actor.chain_id)
    return deed.do(actor, call)


def visible(agent: Agent, task_id: str) -> Task:
    task = tasks.find(task_id)
    if task.project_id != agent.project_id:
        raise BadInput(f"{task.id} belongs to another project.")
    if task.ask == Ask.START:
        raise BadInput(f"{task.id} came from outside, and no agent sees it until the user starts it.")
    return task


def _within_reach(agent: Agent, task_id: str) -> Task:
    """Its own tasks, those that it delegated, its reports' and nobody's, unless another has checked them out."""
    task = visible(agent, task_id)
    if task.assignee not in ("", agent.slug):
        holder, given = find(task.assignee, task.project, deleted_too=True), Assignment.with_id(task.owner_id)
        if not given or given.checked_out_at or agent.id not in (holder.manager_id, given.delegator_id):
            raise BadInput(f"{task.id} is with {task.assignee}. Write to them instead.")
    return task


def _send(actor: Actor, call: SendMail) -> str:
    agent, to = actor.agent, call.to.strip().lower()
    if to != USER:
        if (other := find(to, agent.project)) == agent:
            raise BadInput("You cannot write to yourself. Use remember.")
        mail.require_room(other)
        to = other.slug
    earlier = numbered(Mail, call.reply_to) if call.reply_to else None
    if earlier and (earlier.project_id != agent.project_id or agent.slug not in (earlier.sender, earlier.recipient)):
        raise BadInput(f"Mail {earlier.id} is not yours to answer.")
    sent = mail.deliver(
        agent.project_id, agent.slug, to, call.text, chain_id=actor.chain_id, reply_to=earlier, sent_in=actor.run_id
    )
    return f"Sent to {to}, as mail {sent.id}."


def _create(actor: Actor, call: CreateTask) -> str:
    """Never unassigned, where it would run under no agent's policy and no agent's budget."""
    assignee = find(call.assignee or actor.agent.id, actor.agent.project)
    if call.workflow and call.workflow not in (each.id for each in library.every(assignee.project_id)):
        raise BadInput(f"There is no workflow {one_line(call.workflow)}. Give an id from workflow_list.")
    new = NewTask.parse({**call.model_dump(exclude={"assignee", "workflow"}), "workflowId": call.workflow or None})
    task = assignments.create(assignee, new, by=actor.agent, chain_id=actor.chain_id)
    for follower in ON_TASK:
        follower(actor, task)
    return f"Created {task.id} for {assignee.slug}."


def _delegate(actor: Actor, call: DelegateTask) -> str:
    task, to = _within_reach(actor.agent, call.id), find(call.to, actor.agent.project)
    assignments.assign(task.id, to.id, call.note, by=actor.agent, chain_id=actor.chain_id)
    return f"{task.id} is with {to.slug}."


def _comment(actor: Actor, call: CommentOnTask) -> str:
    """A note only: a comment of the user's would also answer what the card asks."""
    authoring.note(task := _within_reach(actor.agent, call.id), _signed(actor, call.text))
    return f"Left on {task.id}."


def _retry(actor: Actor, call: RetryTask) -> str:
    task = _within_reach(actor.agent, call.id)
    if task.ask not in (Ask.ERROR, Ask.DECISION) or task.paused:
        raise BadInput(f"{task.id} has not failed. Whatever else it waits for is the user's to give.")
    steering.retry(task.id, call.hint and _signed(actor, call.hint))
    return f"{task.id} is being tried again."


def _check_out(actor: Actor, call: CheckOutTask) -> str:
    task = assignments.checkout(_within_reach(actor.agent, call.id).id, actor.agent.id, chain_id=actor.chain_id)
    return f"{task.id} is yours."


def _release(actor: Actor, call: ReleaseTask) -> str:
    return f"{assignments.release(visible(actor.agent, call.id).id, actor.agent.id).id} is not checked out."


def _signed(actor: Actor, text: str) -> str:
    return f"From the agent {actor.agent.name}, and not from the user: {text}"


def _creating(agent: Agent, call: CreateTask) -> list[Act]:
    return [Act.TASKS] if call.assignee in ("", agent.slug) else [Act.TASKS, Act.DELEGATION]


def _choosing_a_workflow(agent: Agent, call: CreateTask) -> str:
    """Having a review node proves nothing, since an edge can lead round it. Scripts and reviewers read the fields."""
    if call.workflow not in ("", settings.of(agent.project).workflow):
        return "create a task with a workflow that is not the project's, and may skip review"
    return "create a task with fields, which may change how it is reviewed" if call.fields else ""


DEEDS: dict[str, Deed[Any]] = {
    "mail_send": Deed(SendMail, _send, lambda agent, call: [] if call.to.strip().lower() == USER else [Act.MAIL]),
    "task_create": Deed(CreateTask, _create, _creating, _choosing_a_workflow),
    "task_delegate": Deed(DelegateTask, _delegate, lambda agent, call: [Act.DELEGATION]),
    "task_comment": Deed(CommentOnTask, _comment, lambda agent, call: [Act.STEERING]),
    "task_retry": Deed(RetryTask, _retry, lambda agent, call: [Act.STEERING]),
    "task_checkout": Deed(CheckOutTask, _check_out, lambda agent, call: [Act.STEERING]),
    "task_release": Deed(ReleaseTask, _release, lambda agent, call: []),
    "workflow_save": Deed(
        workflows.Save,
        lambda actor, call: workflows.save(call),
        lambda agent, call: [Act.TASKS],
        lambda agent, call: "replace a workflow, for every project" if call.version else "add a workflow",
    ),
}
