"""The job of a heartbeat: read the inbox and the assignments, do one useful thing, and end."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from fusion.agents import approvals, conduct, deeds, heartbeats, mail
from fusion.agents.deeds import Actor, OnTask
from fusion.agents.models import USER, Agent, Approval, Assignment, Heartbeat, Mail
from fusion.agents.schemas import Letter
from fusion.designer import tools as workflows
from fusion.engine.engine import Conclusion
from fusion.errors import missing_is_a_mistake
from fusion.harness import prompts, transcript
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import agents, consulting
from fusion.pipeline.consulting import Consulting
from fusion.tasks import board, filters
from fusion.tasks.models import Task
from fusion.text import clipped, one_line
from fusion.workflow.outcomes import Ask

ROLE = "heartbeat"
MOST_TURNS = 30
MOST_LISTED = 40
MAIL_IN_PROMPT = 80_000


class HeartbeatDone(Arguments):
    """Finish. If the user wrote and you have not answered, they are sent this summary."""

    summary: Letter

    def body(self) -> str:
        return self.summary


class ListTasks(Arguments):
    """List the project's tasks, the newest first."""

    q: str = Field("", description="Words to search for", max_length=200)

    def headline(self) -> str:
        return self.q


class ShowTask(OnTask):
    """Show a task, with the latest of what its agents said."""


class ListAgents(Arguments):
    """Find other agents."""

    q: str = Field("", description="Part of a name, role or title", max_length=100)


def lookups(agent: Agent) -> list[Tool[Any]]:
    """Of its own project only."""
    return [
        Tool("task_list", ListTasks, lambda call: _lines(agent, filters.tasks(agent.project_id, call.q)) or "None."),
        Tool("task_show", ShowTask, lambda call: account_of(agent, call.id)),
        Tool("agent_list", ListAgents, partial(_colleagues, agent)),
        *(replace(tool, run=missing_is_a_mistake()(tool.run)) for tool in workflows.lookups(agent.project_id)),
    ]


def _beat(place: Consulting) -> Conclusion:
    run = Heartbeat.get_by_id(place.subject.rpartition("-")[2])
    with place.attempt.transaction():
        heartbeats.start(run)
    agent = run.agent
    place.settings = replace(place.settings, max_turns=min(place.settings.max_turns, MOST_TURNS))
    done = place.ask(
        ROLE,
        partial(_opening, agent, run),
        finish=Tool("heartbeat_done", HeartbeatDone, agents.accept),
        tools=lookups(agent),
        more=conduct.for_actor(place, Actor(agent, run.chain_id, run.id), ROLE),
    )
    return partial(_conclude, run, done.summary.strip())


def _conclude(run: Heartbeat, summary: str) -> None:
    """The user's mail is always answered."""
    written = Mail.select().where(Mail.read_in == run.id, Mail.sender == USER, Mail.trigger == "message")
    answered = Mail.select().where(Mail.sent_in == run.id, Mail.recipient.concat("") == USER).exists()
    if not answered and (last := written.order_by(-Mail.id).get_or_none()):
        mail.deliver(last.project_id, last.recipient, USER, summary, reply_to=last, sent_in=run.id)
    heartbeats.end(run, summary)


def _opening(agent: Agent, run: Heartbeat) -> str:
    letters = list(Mail.select().where(Mail.read_in == run.id).order_by(Mail.id))
    ours = Task.select().where(Task.project == agent.project_id, ~Task.deleted)
    unfinished = ours.where(Task.outcome.is_null(), ~Task.archived)
    delegated = Assignment.select(Assignment.task).where(Assignment.delegator_id == agent.id)
    earlier = Mail.select().where(Mail.thread_id.in_([each.thread_id for each in letters]))
    seen = ((Mail.sender == agent.slug) | (Mail.recipient == agent.slug), Mail.id < (letters[0].id if letters else 0))
    team = Agent.select().where((Agent.id == agent.manager_id) | (Agent.manager_id == agent.id), ~Agent.deleted)
    before = Heartbeat.select().where(Heartbeat.agent == agent, Heartbeat.summary != "").order_by(-Heartbeat.id)
    waiting = approvals.pending().where(Approval.agent == agent, Approval.task_id.is_null())
    return prompts.render(
        "heartbeat_opening",
        agent=agent,
        trigger=run.trigger,
        mail=[_quoted(each, MAIL_IN_PROMPT // len(letters)) for each in letters],
        earlier=[_quoted(each, 2_000) for each in earlier.where(*seen).order_by(-Mail.id).limit(6)][::-1],
        news=_lines(agent, ours.where(Task.id.in_(run.news[:1000]))),
        assigned=_lines(agent, unfinished.where(Task.assignee == agent.slug)),
        delegated=_lines(agent, unfinished.where(Task.id.in_(delegated), Task.assignee != agent.slug)),
        team=list(team.limit(MOST_LISTED)),
        before=[one_line(each.summary, 400) for each in before.limit(3)][::-1],
        waiting=[approvals.headline(each) for each in waiting],
    )


def _quoted(letter: Mail, limit: int) -> str:
    """As JSON on one line, in which an agent's words cannot pass for a mail from the user."""
    return json.dumps({"id": letter.id, "from": letter.sender, "text": clipped(letter.text, limit)}, ensure_ascii=False)


def _lines(agent: Agent, found: Any) -> str:
    shown = found.where(Task.entered_for.is_null(), Task.ask.is_null() | (Task.ask != Ask.START))
    tasks = list(shown.select(*board.CARD_FIELDS).order_by(Task.number.desc()).limit(MOST_LISTED))
    return "\n".join(
        f"{task.id} ({task.outcome or card.standing.status}, with {task.assignee or 'nobody'}): {card.headline}"
        + f" [{one_line(card.standing.reason, 300)}]" * bool(card.standing.reason)
        for task, card in zip(tasks, board.cards(agent.project, tasks), strict=True)
    )


def account_of(agent: Agent, task_id: str) -> str:
    with missing_is_a_mistake():
        task = deeds.visible(agent, task_id)
    said = [f"{each.role}: {clipped(f'{each.title} {each.text}', 600)}" for each in transcript.latest(task.id, 8)]
    line = _lines(agent, Task.select().where(Task.id == task.id))
    return "\n\n".join(filter(None, [line, clipped(task.description, 8_000), task.context.get("summary"), *said]))


def _colleagues(agent: Agent, call: ListAgents) -> str:
    matches = Agent.name.contains(call.q) | Agent.role.contains(call.q) | Agent.title.contains(call.q)
    found = Agent.select().where(Agent.project == agent.project_id, ~Agent.deleted, Agent.id != agent.id, matches)
    lines = (
        f"{each.slug}: {each.name}, {each.role}{' (paused)' * each.paused}. {each.title}".strip()
        for each in found.order_by(Agent.id).limit(MOST_LISTED)
    )
    return "\n".join(lines) or "None."


JOB_KIND = consulting.job_kind(heartbeats.JOB, _beat, most_at_once=heartbeats.AT_ONCE)
