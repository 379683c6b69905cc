"""Which of the skills that were found a project, and each of its agents, may use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, get_args

from fusion.harness.skills import discovery
from fusion.harness.skills.discovery import Finding, Unreadable
from fusion.harness.skills.skill import Skill
from fusion.repo import sharing
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.store.shapes import AgentName
from fusion.text import listed

AGENTS: tuple[str, ...] = get_args(AgentName)
MOST_SKILLS = 200


@dataclass(frozen=True)
class Catalog:
    on: list[Skill]
    off: list[Skill]
    names_by_agent: Mapping[str, Sequence[str]]
    warnings: list[str]

    def for_agent(self, agent: str) -> list[Skill]:
        if agent not in self.names_by_agent:
            return [each for each in self.on if not each.only_by_hand]
        return [each for each in self.on if each.name.lower() in map(str.lower, self.names_by_agent[agent])]

    def document(self) -> dict[str, Any]:
        users = {agent: {each.name for each in self.for_agent(agent)} for agent in AGENTS}
        skills = [
            {
                "name": each.name,
                "description": each.description,
                "path": each.folder.path,
                "enabled": enabled,
                "agents": [agent for agent in AGENTS if enabled and each.name in users[agent]],
            }
            for enabled, group in ((True, self.on), (False, self.off))
            for each in group
        ]
        return {"skills": skills, "warnings": self.warnings}


def of(project: Project) -> Catalog:
    chosen = settings.of(project)
    project.require_here()
    sharing.have(repository := Repository(project), chosen.target_branch)
    return at(repository, repository.tip(chosen.target_branch), chosen)


def at(repository: Repository, commit: str, chosen: Settings) -> Catalog:
    """`commit` is the target's tip, where no agent can rewrite its own skills."""
    prefixes = tuple(f"{each.path}/" for each in repository.project.members) or ("",)
    findings = discovery.find(repository.git.folder, commit, prefixes)
    found = [each for each in findings if isinstance(each, Skill)]
    broken = [each for each in findings if isinstance(each, Unreadable) and _selects(chosen.skills, each)]
    warnings = [f"{each.folder.path}: {each.cause}" for each in broken]
    warnings += [
        f"The pattern {pattern} matches no skill. Correct it in the setting `skills`."
        for pattern in chosen.skills
        if not any(_matches(pattern, each) for each in findings)
    ]
    on: dict[str, Skill] = {}
    off = []
    for each in found:
        if not _selects(chosen.skills, each):
            off.append(each)
        elif (first := on.setdefault(each.name.lower(), each)).body != each.body:  # A copy or a link is no clash.
            off.append(each)
            warnings.append(f"{each.folder.path}: {first.folder.path} is also called {each.name}, and is the one used.")
    if len(on) > MOST_SKILLS:
        warnings.append(f"Only {MOST_SKILLS} of {len(on)} skills are used. Choose them with the setting `skills`.")
    used, off = list(on.values())[:MOST_SKILLS], off + list(on.values())[MOST_SKILLS:]
    return Catalog(used, off, chosen.agent_skills, warnings + _unmet(chosen.agent_skills, used, off))


def _selects(patterns: Sequence[str], finding: Finding) -> bool:
    """The last pattern that matches decides. A list that begins by turning skills on begins with all of them off."""
    verdicts = [not pattern.startswith("-") for pattern in patterns if _matches(pattern, finding)]
    return verdicts[-1] if verdicts else not patterns or patterns[0].startswith("-")


def _matches(pattern: str, finding: Finding) -> bool:
    """A glob for the skill's name, or for any whole parts of its path."""
    glob = (pattern[1:] if pattern.startswith(("+", "-")) else pattern).strip().removeprefix("./")
    glob = glob.replace(f"{Path.home()}/", "~/").strip("/").lower()
    path = f"/{finding.folder.path}/SKILL.md/"
    return fnmatchcase(finding.name.lower(), glob) or fnmatchcase(path.lower(), f"*/{glob}/*")


def _unmet(names_by_agent: Mapping[str, Sequence[str]], on: list[Skill], off: list[Skill]) -> list[str]:
    used, unused = ({each.name.lower() for each in group} for group in (on, off))
    warnings = []
    for agent, names in names_by_agent.items():
        if agent not in AGENTS:
            warnings.append(f"`agentSkills` names the agent {agent}. The agents are {listed(AGENTS)}.")
        for name in (name for name in names if name.lower() not in used):
            cause = "disabled. Turn it on in `skills`" if name.lower() in unused else "missing. Add it"
            warnings.append(f"The {agent}'s skill {name} is {cause}, or take it out of `agentSkills`.")
    return warnings
