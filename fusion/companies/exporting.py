"""A project's agents as a package. Models, budgets, permissions and memory stay here."""

from typing import Any

import yaml

from fusion.agents.models import Agent
from fusion.agents.roster import USUAL, slug_of
from fusion.companies import package, shelf
from fusion.companies.bundles import Files
from fusion.companies.package import REFERENCES, SCHEMA, Kind
from fusion.errors import WrongState
from fusion.store.projects import Project


def files(project: Project) -> Files:
    agents = {each.id: each for each in Agent.select().where(Agent.project == project, ~Agent.deleted)}
    if not agents:
        raise WrongState(f"{project.name} has no agent to export.", "NO_AGENTS")
    shelved = shelf.under(project.id)
    found = {path: data for path, data in shelved.items() if not path.startswith("agents/")}
    about = {"name": project.name, "description": f"The agents of {project.name}", "slug": slug_of(project.name)}
    found[Kind.COMPANY.file] = _written({**about, "schema": SCHEMA}, "")
    if len(companies := {path.split("/")[1] for path in found if path.startswith(REFERENCES)}) == 1:
        prefix = f"{REFERENCES}{companies.pop()}/"
        found |= {path.removeprefix(prefix): found.pop(path) for path in list(found) if path.startswith(prefix)}
    for agent in agents.values():
        path = f"agents/{agent.slug}/{Kind.AGENT.file}"
        came_with = package.parse(Kind.AGENT, path, shelved).fields
        found[path] = _written(_fields(agent, agents.get(agent.manager_id or 0), came_with), agent.instructions)
        if agent.soul:
            found[f"agents/{agent.slug}/SOUL.md"] = f"{agent.soul}\n".encode()
    return found


def _fields(agent: Agent, manager: Agent | None, came_with: dict[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {"name": agent.name, "title": agent.title, "slug": agent.slug, "skills": agent.skills}
    extra = {key: getattr(agent, key) for key in ("role", "icon") if getattr(agent, key) != USUAL[key]}
    earlier: dict[str, Any] = found if isinstance(found := came_with.get("metadata"), dict) else {}
    metadata = {key: value for key, value in {**earlier, "fusion": extra}.items() if value}
    credit: dict[str, Any] = {
        key: came_with[key] for key in ("description", "license", "authors", "sources") if key in came_with
    }
    given = {key: value for key, value in {**own, **credit, "metadata": metadata}.items() if value}
    return {**given, "reportsTo": manager.slug if manager else None}


def _written(fields: dict[str, Any], body: str) -> bytes:
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)}---\n\n{body}".strip().encode() + b"\n"
