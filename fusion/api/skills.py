from typing import cast

from flask import Blueprint
from typing_extensions import TypedDict

from fusion.harness.skills import catalog
from fusion.store.projects import Project
from fusion.store.shapes import AgentName

routes = Blueprint("skills", __name__)


class Skill(TypedDict):
    name: str
    description: str
    path: str
    enabled: bool
    agents: list[AgentName]


class Skills(TypedDict):
    skills: list[Skill]
    warnings: list[str]


@routes.get("/skills")
def index(project: Project) -> Skills:
    """List the skills that were found, and which agents get each."""
    return cast(Skills, catalog.of(project).document())
