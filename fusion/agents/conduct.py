"""Holding a conversation to an agent's identity, policy and budget, in a task or in a heartbeat."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fusion.agents import approvals, assignments, deeds, identity, notebook, policy, purse
from fusion.agents.deeds import Actor
from fusion.agents.models import Agent, Approval, Heartbeat, Verdict
from fusion.agents.policy import Act, Rule
from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.brief import Brief, NeedsReply
from fusion.harness.skills import catalog
from fusion.harness.skills.skill import Skill
from fusion.harness.tools import Arguments, Tool, parse
from fusion.harness.transcript import Entry, Said, Transcript
from fusion.pipeline import extras, jobs
from fusion.pipeline.extras import Extras
from fusion.pipeline.run import ProjectRun, Run
from fusion.tasks import lanes
from fusion.text import clipped, listed
from fusion.workflow.outcomes import Ask, Hold, Wait

LONGEST_RESULT = 8_000

_ACTS: dict[str, Sequence[Act]] = {
    **dict.fromkeys(("write", "edit", "save_attachment"), (Act.FILES,)),
    "bash": (Act.COMMANDS, Act.FILES),  # A command can write any file.
    "file_task": (Act.TASKS,),
    "research": (Act.EXTERNAL,),
}
Permit = Callable[[Tool[Any], Arguments], str]

SKILL_SOURCES: list[Callable[[Agent], Sequence[Skill]]] = []  # Beside the project's own, which come first.


def acts_of(tool: Tool[Any]) -> Sequence[Act]:
    """A tool that is not known here, and changes things, is taken to do anything."""
    if tool.name in _ACTS or not tool.changes_things:
        return _ACTS.get(tool.name, ())
    return (Act.EXTERNAL,) if tool.name.startswith("mcp_") else policy.UNSEEN


def for_task(run: ProjectRun, role: str) -> Extras:
    """A reviewer is paid for and held back like the rest, but it is not the assignee, so that it judges afresh."""
    if not isinstance(run, Run) or not (agent := assignments.acting_on(run.task)):
        return Extras()
    if agent.deleted:
        raise Wait(f"Its agent, {agent.name}, has been deleted. Restore it, or assign the task to another.")
    if agent.paused:
        raise Wait(f"Waiting for {agent.name}, who is paused.")
    limits = [partial(_limited, agent, partial(_in_task, run, agent), ())]
    is_named = lanes.agent(run.task) == agent.slug  # Then its persona has introduced it.
    if run.task.kind.agent == "reviewer" and not is_named:
        return Extras(limits=limits)
    own = _belongings(run, agent, role, writes=role == "executor")
    introduction = "" if is_named else identity.instructions(agent)
    return replace(own, instructions=f"{introduction}\n\n{own.instructions}".strip(), limits=limits)


def for_actor(run: ProjectRun, actor: Actor, role: str) -> Extras:
    """For `Consulting.ask`: the agent itself, with its deeds. Nothing waits for an approval here."""
    own = _belongings(run, actor.agent, role, writes=True)
    return Extras(
        f"{identity.instructions(actor.agent)}\n\n{own.instructions}".strip(),
        [*own.tools, *deeds.tools(run.attempt, actor)],
        own.reminders,
        [
            partial(_with_approved_calls, run, actor),
            partial(_limited, actor.agent, partial(_outside_tasks, run, actor), deeds.DEEDS),
        ],
    )


def _belongings(run: ProjectRun, agent: Agent, role: str, *, writes: bool) -> Extras:
    own = Extras(tools=notebook.tools(agent, writes=writes), reminders=[partial(notebook.reminder, agent)])
    if not agent.skills:
        return own
    from fusion.harness.skills import loading

    found = catalog.at(run.repository, run.target_tip, run.settings)
    imported = [each for source in SKILL_SOURCES for each in source(agent)]
    known = {each.name.lower(): each for each in (*imported, *found.on)}
    if missing := [name for name in agent.skills if name.lower() not in known]:
        warning = f"{agent.name} goes without these skills, which are missing or turned off: {listed(missing, 20)}."
        if not Entry.select().where(Entry.subject == run.attempt.job.subject, Entry.text == warning).exists():
            Transcript(run.attempt, role).add(Said.NOTE, warning, "Warning")
    if not (skills := [known[name.lower()] for name in agent.skills if name not in missing]):
        return own
    shared = found.for_agent(lanes.next_lane(run.task) if isinstance(run, Run) else "planner")
    text = prompts.render("agent_skills", skills=loading.instructions(skills))
    return replace(own, instructions=text, tools=[*own.tools, loading.tool([*skills, *shared])])


def _limited(agent: Agent, permit: Permit, self_guarding: Collection[str], brief: Brief[Any]) -> Brief[Any]:
    def guarded(tool: Tool[Any]) -> Tool[Any]:
        return replace(tool, run=partial(permit, tool)) if acts_of(tool) and tool.name not in self_guarding else tool

    rule, held_back = policy.rule_for(agent.permissions, policy.UNSEEN)
    no_acp = (
        f"{agent.name} may not freely {held_back}, and Fusion cannot hold an ACP agent's own tools to that. "
        "Choose a model that is not an ACP agent, or allow files, commands and outside tools."
    )
    return replace(
        brief,
        tools=[guarded(tool) for tool in brief.tools],
        payer=agent.subject,
        afford=lambda dollars, tokens: purse.require_room(agent.id, time.time(), dollars, tokens),
        no_acp="" if rule is Rule.ALLOW else no_acp,
    )


def _rule(agent: Agent, tool: Tool[Any]) -> tuple[Rule, str]:
    """As the policy is at this moment."""
    rule, wants_to = policy.rule_for(Agent.get_by_id(agent.id).permissions, acts_of(tool))
    if rule is Rule.BLOCK:
        raise deeds.refusal(wants_to)
    return Rule.ALLOW if tool.name == "file_task" else rule, wants_to  # A follow-up waits for the user as it is.


def _in_task(run: Run, agent: Agent, tool: Tool[Any], call: Arguments) -> str:
    """The approval is spent before the call begins, so a crash can cut it short but never repeat it."""
    rule, wants_to = _rule(agent, tool)
    given, verdict = call.model_dump_json(), None
    with run.attempt.transaction():
        asked = approvals.standing(agent, tool.name, given, task := run.current())
        if rule is Rule.ASK:
            asked = asked or approvals.ask(agent, wants_to, tool.name, given, task=task)
        if asked:
            if (verdict := approvals.verdict(asked, task)) is Verdict.LAPSED and rule is Rule.ASK:
                verdict = Verdict.PENDING  # It is about to be asked, or asked again.
            else:
                asked.verdict = verdict
                approvals.spend(asked)
    if asked and verdict is Verdict.PENDING:
        reason = f"{agent.name} asks to {wants_to}: {approvals.headline(asked)}"
        held = Hold(Ask.PERMISSION, reason, patch={"wish": asked.wish})
        raise NeedsReply(held, "Not run: it needs the user's approval, and they have written instead.")
    if asked and verdict is Verdict.DENIED:
        raise BadInput(f"Not run: the user refused it. {asked.note}".strip())
    return tool.run(call)


def _outside_tasks(run: ProjectRun, actor: Actor, tool: Tool[Any], call: Arguments) -> str:
    rule, wants_to = _rule(actor.agent, tool)
    if rule is Rule.ALLOW:
        return tool.run(call)
    with run.attempt.transaction():
        return deeds.defer(actor, wants_to, tool.name, call)


def _with_approved_calls(run: ProjectRun, actor: Actor, brief: Brief[Any]) -> Brief[Any]:
    """A server's tool can be called only while it is connected, so an approved call is made here, first of all.

    One that is approved after a heartbeat has begun is left to the next, whose opening can still tell the result.
    """
    agent, began = actor.agent, Heartbeat.select(Heartbeat.started_at).where(Heartbeat.id == actor.run_id)
    ours = (Approval.agent == agent, Approval.verdict == Verdict.APPROVED, Approval.task_id.is_null())
    transcript, told = Transcript(run.attempt, brief.role), []
    for asked in list(
        Approval.select().where(*ours, ~Approval.is_spent, Approval.decided_at <= began).order_by(Approval.id)
    ):
        with run.attempt.transaction():
            approvals.spend(asked, prompts.render("interrupted"))
            transcript.add(Said.TOOL, asked.arguments, approvals.headline(asked))
        try:
            tool, call = parse({each.name: each for each in brief.tools}, asked.tool, asked.arguments)
            _rule(agent, tool)
            result = tool.run(call)
        except BadInput as mistake:
            result = str(mistake)
        with run.attempt.transaction():
            approvals.spend(asked, clipped(result, LONGEST_RESULT))
            transcript.add(Said.RESULT, result)
        told.append(f"The result of your request {asked.id}, {asked.tool}:\n{asked.result}")
    return replace(brief, opening=lambda: "\n\n".join([brief.opening(), *told]))


extras.SOURCES.append(for_task)
jobs.ASKS[purse.AgentOverBudget] = Ask.DECISION
