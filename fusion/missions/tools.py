"""The mission verbs as tools. Raising a cap and accepting an assertion with no pass are left to people."""

from functools import partial
from typing import Any, Literal

from fusion.harness import board_tools
from fusion.harness.board_tools import Pick, in_json
from fusion.harness.tools import Arguments, Tool
from fusion.missions import documents, missions, overview, parts, trees
from fusion.missions.models import Mission, MissionTask, find
from fusion.missions.remedies import PART_VERBS
from fusion.missions.schemas import MissionChanges, Name, NewMission, NewPart, Number, Outline, PartChanges, Prose
from fusion.pipeline import extras
from fusion.pipeline.extras import Extras
from fusion.pipeline.run import ProjectRun, Run
from fusion.tasks.tools import Call, InProject
from fusion.text import clipped

LONGEST_OUTPUT = 1500


class AboutMission(Call):
    id: Number


class AboutPart(AboutMission):
    part_id: Number


class Create(InProject, Outline):
    """Create a mission: milestones in order, their slices in order, and in each slice features that can be built
    side by side. Nothing is built until mission_steer starts it."""


class List(InProject):
    """List the newest missions, with progress and cost."""


class Show(AboutMission):
    """Show a mission: its tree, what is next and what is in the way."""


class Edit(AboutMission):
    """Change a mission's words, or turn its autopilot on or off."""

    title: Name | None = None
    description: Prose | None = None
    autopilot: bool | None = None


class Steer(AboutMission):
    """Start a mission or its next slice, which costs money. Or pause, resume, archive or restore it."""

    verb: Literal["start", "pause", "resume", "archive", "restore"]


class AddPart(AboutMission, NewPart):
    """Add a milestone (no parent), a slice (in a milestone) or a feature (in a slice)."""


class ShowPart(AboutPart):
    """Show a milestone, slice or feature, with its verdicts and their evidence."""


class EditPart(AboutPart, PartChanges):
    """Change or move a part. A reworded criterion loses its pass."""


class SteerPart(AboutPart):
    """Start a part out of turn, replace its lost task or allow one more fix (retry), validate, remove or restore it."""

    verb: Literal["start", "retry", "validate", "remove", "restore"]


class ShowOwn(Arguments):
    """Show the mission that this task belongs to: what is built, what is being built, and what comes later."""


@board_tools.offered
def for_missions(pick: Pick) -> list[Tool[Any]]:
    changing = partial(in_json, changes_things=True)
    return [
        in_json("mission_list", List, partial(_list, pick)),
        in_json("mission_show", Show, lambda call: _brief(find(call.id))),
        in_json("mission_part_show", ShowPart, lambda call: _part(call.id, call.part_id)),
        changing("mission_create", Create, partial(_create, pick)),
        changing("mission_edit", Edit, _edit),
        changing("mission_steer", Steer, lambda call: _brief(missions.PLAIN_VERBS[call.verb](call.id))),
        changing("mission_part_add", AddPart, lambda call: _part(call.id, parts.add(call.id, call).id)),
        changing("mission_part_edit", EditPart, lambda call: _brief(parts.edit(call.id, call.part_id, call))),
        changing("mission_part_steer", SteerPart, lambda call: _brief(PART_VERBS[call.verb](call.id, call.part_id))),
    ]


def for_planners(work: ProjectRun, role: str) -> Extras:
    if role == "planner" and isinstance(work, Run) and (link := MissionTask.with_id(work.task.owner_id)):
        return Extras(tools=[in_json("mission_show", ShowOwn, lambda call: _brief(find(link.mission_id)))])
    return Extras()


def _list(pick: Pick, call: List) -> object:
    return [documents.listed(tree) for tree in overview.listing(pick(call.project_id), limit=20)]


def _create(pick: Pick, call: Create) -> object:
    return _brief(missions.create(pick(call.project_id), NewMission.parse(call.model_dump(exclude={"project_id"}))))


def _edit(call: Edit) -> object:
    return _brief(missions.edit(call.id, MissionChanges.parse(call.model_dump(exclude={"id"}))))


def _brief(mission: Mission) -> object:
    """A line for each part. The whole document of a large mission would fill a context."""
    tree = trees.of(mission)
    lines = [f"{part.level} {part.id} ({part.state}): {part.title}" for part in tree.parts.values()]
    about = {"description": clipped(mission.description, 4000), "obstacles": documents.obstacles(tree)}
    return {**documents.listed(tree), **about, "parts": lines}


def _part(mission_id: int, part_id: int) -> object:
    shown = documents.part(find(mission_id), part_id)
    for evidence in (each for finding in shown["findings"] for each in finding["evidence"]):
        evidence["output"] = evidence["output"] and clipped(evidence["output"], LONGEST_OUTPUT)
    return shown


extras.SOURCES.append(for_planners)
