"""The imported files of a project, as they came. Skills are read from them, and an export keeps their attribution."""

from collections.abc import Sequence
from contextlib import suppress

from peewee import BlobField, CompositeKey, IntegerField, TextField

from fusion.agents import conduct
from fusion.agents.models import Agent
from fusion.agents.roster import slug_of
from fusion.companies.bundles import Files
from fusion.errors import BadInput
from fusion.harness.skills import skill
from fusion.harness.skills.folders import InMemory
from fusion.harness.skills.skill import Skill
from fusion.store.database import Row


class CompanyFile(Row):
    project_id = IntegerField()
    path = TextField()
    data = BlobField()

    class Meta:
        primary_key = CompositeKey("project_id", "path")


def paths(project_id: int) -> set[str]:
    return set(CompanyFile.select(CompanyFile.path).where(CompanyFile.project_id == project_id).scalars())


def under(project_id: int, prefix: str = "") -> Files:
    within = CompanyFile.path.between(prefix, prefix + chr(0x10FFFF))
    found = CompanyFile.select().where(CompanyFile.project_id == project_id, within)
    return {each.path.removeprefix(prefix): bytes(each.data) for each in found}


def keep(project_id: int, prefix: str, files: Files) -> None:
    for path, data in files.items():
        CompanyFile.insert(project_id=project_id, path=prefix + path, data=data).on_conflict_ignore().execute()


def read_skill(place: str, files: Files) -> Skill:
    folder = InMemory(place, files)
    return skill.read(folder, skill.main_file(folder) or "SKILL.md")


def skills_of(agent: Agent) -> Sequence[Skill]:
    """Only an agent that names one gets it, so that a stranger's instructions reach no other task."""
    found = []
    for place in (f"skills/{slug_of(name)}" for name in agent.skills):
        with suppress(BadInput):
            found.append(read_skill(place, under(agent.project_id, f"{place}/")))
    return found


conduct.SKILL_SOURCES.append(skills_of)
