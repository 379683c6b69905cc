"""Who an agent is told that it is. It is a persona too, so a workflow's node or column can name it by its slug."""

from fusion.agents.models import Agent, named
from fusion.harness import personas
from fusion.harness.personas import Persona


def instructions(agent: Agent) -> str:
    title = f" {agent.title.rstrip('.')}." if agent.title else ""
    who = f"You are {agent.name} ({agent.slug}), a standing agent of this project. Your role: {agent.role}.{title}"
    return "\n\n".join(filter(None, (who, agent.soul, agent.instructions)))


def _persona(project_id: int, slug: str) -> Persona | None:
    agent = named(project_id, slug)
    return Persona(agent.name, instructions(agent), agent.model) if agent and not agent.deleted else None


personas.SOURCES.append(_persona)
