"""Verbs that make and change an agent."""

import re
import unicodedata
from itertools import count
from typing import Any

from fusion.agents import approvals, assignments, heartbeats, policy, presets
from fusion.agents.models import USER, Agent, Period, find, named, rows
from fusion.agents.schemas import AgentChanges, NewAgent
from fusion.cron import Cron
from fusion.errors import BadInput, WrongState
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import listed

MOST_AGENTS = 2_000
MOST_LEVELS = 20
LONGEST_SLUG = 64

USUAL: dict[str, Any] = {
    **dict.fromkeys(("name", "title", "icon", "model", "soul", "instructions"), ""),
    "role": "generalist",
    "skills": [],
    "schedule": "*/15 * * * *",
    "budget_dollars": 50.0,
    "budget_tokens": 100_000_000,
    "budget_period": Period.MONTH,
    "permissions": policy.USUAL,
}
_TAKEN = (USER, "new", "presets", "org-tree", "chart", "import", "export")  # Addresses, and parts of paths.
_AT_ONCE = {"model", "permissions", "budget_dollars", "budget_tokens", "budget_period"}


def draft(project: Project, preset: str = "") -> Agent:
    """What a new agent starts as. It is not stored."""
    return Agent(project=project, **{**USUAL, **(presets.named(preset) if preset else {})})


def create(project: Project, new: NewAgent) -> Agent:
    agent = draft(project, new.preset)
    with transaction():
        _apply(agent, new)
        agent.paused = new.paused
        if not agent.name:
            raise BadInput("name is required.")
        if Agent.select().where(Agent.project == project, ~Agent.deleted).count() >= MOST_AGENTS:
            raise WrongState(f"A project can have {MOST_AGENTS:,} agents. Delete some first.", "TOO_MANY_AGENTS")
        agent.slug = _given_slug(project, new.slug) if new.slug else _free_slug(project, agent.name)
        agent.save()
        _check_chart(agent)
        heartbeats.keep_timers(project.id, [agent.schedule])
        agent.record("created", f"Added the agent {agent.name}.")
    return agent


def change(agent_id: int, changes: AgentChanges) -> Agent:
    with transaction():
        agent = find(agent_id)
        schedule = agent.schedule
        if changed := _apply(agent, changes):
            agent.save()
            _check_chart(agent)
            heartbeats.keep_timers(agent.project_id, [schedule, agent.schedule])
            agent.record("changed", f"Changed the {listed([each.replace('_', ' ') for each in changed], 20)}.")
        if _AT_ONCE.intersection(changed):
            _follow(agent)
    return find(agent_id)


def pause(agent_id: int) -> Agent:
    """Its heartbeat and its tasks stop now. Mail waits."""
    return _switch(find(agent_id).id, "paused", True, "paused")


def resume(agent_id: int) -> Agent:
    return _switch(find(agent_id).id, "paused", False, "resumed")


def delete(agent_id: int) -> Agent:
    """Its reports pass to its manager. Its tasks wait for another agent, since none may run without its policy."""
    with transaction():
        agent = _switch(find(agent_id).id, "deleted", True, "deleted")
        Agent.update(manager_id=agent.manager_id).where(Agent.manager_id == agent.id).execute()
        assignments.let_go(agent)
        approvals.lapse(agent)
    return agent


def restore(agent_id: int) -> Agent:
    return _switch(find(agent_id, deleted_too=True).id, "deleted", False, "restored")


PLAIN_VERBS = {verb.__name__: verb for verb in (pause, resume, restore)}


def skills_in(text: str) -> list[str]:
    """As a form or a command line gives them."""
    return [name for name in text.split(",") if name.strip()]


def slug_of(name: str) -> str:
    """A slug that an agent could have, whether or not one does."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name.lower()) if not unicodedata.combining(each))
    slug = "-".join(re.findall("[a-z0-9]+", plain))[:LONGEST_SLUG].strip("-")
    return f"agent-{slug}"[:LONGEST_SLUG].strip("-") if not slug or slug.isdigit() or slug in _TAKEN else slug


def _given_slug(project: Project, slug: str) -> str:
    if slug_of(slug) != slug.lower():
        raise BadInput(f"“{slug}” cannot be a slug. Use letters, digits and dashes, as in {slug_of(slug)}.", "BAD_SLUG")
    if other := named(project.id, slug.lower()):
        raise WrongState(
            f"{other.name}{', which is deleted,' * other.deleted} has the slug {other.slug}.", "SLUG_TAKEN"
        )
    return slug.lower()


def _free_slug(project: Project, name: str) -> str:
    slug = slug_of(name)
    stem = slug[: LONGEST_SLUG - 7].rstrip("-")
    taken = set(Agent.select(Agent.slug).where(Agent.project == project, Agent.slug.startswith(stem)).scalars())
    return next(each for number in count(1) if (each := f"{stem}-{number}" if number > 1 else slug) not in taken)


def _apply(agent: Agent, changes: AgentChanges) -> list[str]:
    """Returns the fields that it changed."""
    given = changes.model_dump(mode="json", exclude_none=True, include=set(AgentChanges.model_fields))
    if "manager" in changes.model_fields_set:
        given["manager_id"] = find(manager, agent.project).id if (manager := given.pop("manager", None)) else None
    if "permissions" in given:
        given["permissions"] = {**agent.permissions, **given["permissions"]}
    if "skills" in given:
        given["skills"] = list(dict.fromkeys(given["skills"]))
    if given.get("schedule"):
        Cron(given["schedule"]).check()
    changed = [name for name, value in given.items() if getattr(agent, name) != value]
    for name in changed:
        setattr(agent, name, given[name])
    return [name.removesuffix("_id") for name in changed]


def _check_chart(agent: Agent) -> None:
    """It has been saved, and an error takes that back."""
    if not agent.manager_id:
        return
    managed = Agent.select(Agent.id, Agent.manager_id).where(Agent.project == agent.project_id, Agent.manager_id > 0)
    managers: dict[int, int] = dict(rows(managed))
    level = {agent.id: agent.manager_id, **managers}
    for _ in range(MOST_LEVELS - 1):
        if level.get(agent.id) == agent.id:
            raise BadInput(f"{agent.name} cannot report to itself, or to one who reports to it.", "MANAGER_CYCLE")
        level = {each: managers[above] for each, above in level.items() if above in managers}
    if level:
        raise BadInput(f"An org chart can have {MOST_LEVELS} levels, and no circle.", "MANAGER_CYCLE")


def _switch(agent_id: int, flag: str, value: bool, what: str) -> Agent:
    with transaction():
        agent = Agent.get_by_id(agent_id)
        if getattr(agent, flag) != value:
            setattr(agent, flag, value)
            agent.save()
            agent.record(what, f"{what.capitalize()} {agent.name}.")
            heartbeats.keep_timers(agent.project_id, [agent.schedule])
            _follow(agent)
        return Agent.get_by_id(agent_id)


def _follow(agent: Agent) -> None:
    heartbeats.follow(agent)
    assignments.follow(agent)
