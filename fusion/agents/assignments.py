"""Whose a task is. An assignment can be changed by anyone; a checkout keeps the task with its agent until released."""

import time

from fusion.agents import chains, mail, purse
from fusion.agents.models import Agent, Assignment, Trigger, find, named
from fusion.engine import jobs
from fusion.engine.jobs import Job
from fusion.errors import BadInput, WrongState
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import authoring, lanes, refusals, transition
from fusion.tasks import models as tasks
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask
from fusion.workflow.outcomes import Ask


def assign(
    task_id: str, to: int | str | None, note: str = "", *, by: Agent | None = None, chain_id: int | None = None
) -> Task:
    """`by` is the agent that delegates it, within its chain."""
    with transaction():
        task = _open(task_id)
        agent = find(to, task.project) if to else None
        if task.assignee != (agent.slug if agent else ""):
            _require_free(task)
            _give(task, agent, by, chain_id)
        elif not note:
            return task
        if agent and agent != by:
            text = f"{task.id} has been assigned to you by {by.slug if by else 'the user'}.\n\n{note}"
            mail.tell(agent, text, Trigger.ASSIGNMENT, chain_id or Assignment.get_by_id(task.id).chain_id)
        return tasks.find(task.id)


def create(agent: Agent, new: NewTask, *, by: Agent | None = None, chain_id: int | None = None) -> Task:
    """A task that is the agent's from its first moment."""
    with transaction():
        return assign(authoring.create(agent.project, new).id, agent.id, by=by, chain_id=chain_id)


def checkout(task_id: str, to: int | str, *, chain_id: int | None = None) -> Task:
    """The agent takes the task. Of any number who try at once, one does: the transaction holds the write lock."""
    with transaction():
        task = _open(task_id)
        agent = find(to, task.project)
        if task.assignee != agent.slug:
            _require_free(task)
            _give(task, agent, None, chain_id)
        if not checked_out_at(task):
            _hold(task, time.time(), f"Checked out by {agent.name}.")
        return tasks.find(task.id)


def release(task_id: str, by: int | str | None, *, force: bool = False) -> Task:
    """It stays assigned, or an agent could shed its policy and its budget by letting go."""
    with transaction():
        task = tasks.find(task_id)
        if not (by or force):
            raise BadInput("Give the agentId that holds the task, or force.")
        if not force and find(by or "", task.project).slug != task.assignee:
            _require_free(task)
        if checked_out_at(task):
            _hold(task, None, "Released.")
        return task


def checked_out_at(task: Task) -> float | None:
    found = Assignment.with_id(task.id) if task.assignee else None
    return found.checked_out_at if found else None


def acting_on(task: Task) -> Agent | None:
    """The standing agent that its workflow names for the node at its cursor, or else its assignee."""
    if (slug := lanes.agent(task)) and (agent := named(task.project_id, slug)) and not agent.deleted:
        return agent
    return named(task.project_id, task.assignee) if task.assignee else None


def follow(agent: Agent) -> None:
    """It has been paused, resumed or changed. Its tasks go on from where they are, under what holds now."""
    ours = Task.select().where(Task.project == agent.project_id, Task.outcome.is_null())
    for task in list(ours.where(Task.assignee == agent.slug, Task.assignee_model != agent.model)):
        task.assignee_model = agent.model
        transition.edited(task, f"{agent.name} has another model.")
    at_work = Task.id.in_(Job.select(Job.subject).where(Job.attempt > ""))
    is_held = (Task.ask == Ask.MODEL) | (Task.ask == Ask.DECISION) & Task.reason.contains(purse.ADVICE)
    for task in list(ours.where(at_work | is_held)):
        if acting_on(task) == agent:
            _look_again(task)
    jobs.hasten(transition.NODE_JOB)  # Any that waits for it while it is paused.


def let_go(agent: Agent) -> None:
    held = Task.select().join(Assignment).where(Assignment.checked_out_at.is_null(False))
    for task in list(held.where(Task.project == agent.project_id, Task.assignee == agent.slug)):
        _hold(task, None, "Released.")


def _open(task_id: str) -> Task:
    task = tasks.find(task_id)
    if task.is_put_away:
        raise WrongState(f"{task.id} is {'archived' if task.archived else 'finished'}.", "TASK_FINISHED")
    if task.entered_for:
        raise refusals.a_part(task)
    return task


def _require_free(task: Task) -> None:
    if checked_out_at(task):
        raise WrongState(f"{task.id} is checked out by {task.assignee}, which must release it first.", "CHECKED_OUT")


def _hold(task: Task, since: float | None, text: str) -> None:
    Assignment.update(checked_out_at=since).where(Assignment.task == task).execute()
    events.record("task:checked-out" if since else "task:let-go", text, task.project_id, task.id)


def _give(task: Task, agent: Agent | None, by: Agent | None, chain_id: int | None) -> None:
    Assignment.delete().where(Assignment.task == task).execute()
    if agent:
        chain_id = chain_id or chains.begin(f"you gave {task.id} to {agent.name}")
        Assignment.create(task=task, delegator_id=by and by.id, chain_id=chain_id)
    text = f"Assigned to {agent.name}{f' by {by.name}' if by else ''}." if agent else "No longer assigned."
    family = [task]
    for each in family:
        family += Task.select().where(Task.entered_for == each.id, Task.outcome.is_null())
        each.assignee, each.assignee_model = (agent.slug, agent.model) if agent else ("", "")
        transition.edited(each, text)
        if each.ask == Ask.PERMISSION:  # It was the other agent that asked.
            transition.release(each, "")
        _look_again(each)


def _look_again(task: Task) -> None:
    if task.is_put_away or task.committing or not task.kind.agent:
        return
    if task.ask == Ask.MODEL or (task.ask == Ask.DECISION and purse.ADVICE in task.reason):
        transition.release(task, "")
    else:
        transition.wake(task)
