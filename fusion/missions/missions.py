"""The verbs of a whole mission."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fusion.errors import BadInput, WrongState
from fusion.missions import costs, trees
from fusion.missions.autopilot import changing, record
from fusion.missions.models import BELOW, Mission, MissionPart, MissionTask
from fusion.missions.schemas import MOST_PARTS, FeatureOutline, MissionChanges, NewMission
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import transition
from fusion.tasks.models import Task
from fusion.text import camel, listed
from fusion.workflow import answers, library
from fusion.workflow.graph import Graph
from fusion.workflow.kinds import kind_of


def create(project: Project, new: NewMission) -> Mission:
    """The whole tree, or nothing. No task is made until it is started."""
    _check_workflow(new.workflow_id, project.id)
    slices = [each for milestone in new.milestones for each in milestone.slices]
    check_size(len(new.milestones) + len(slices) + sum(len(each.features) for each in slices))
    with transaction():
        mission: Mission = Mission.create(project=project, **new.model_dump(exclude={"milestones", "start"}))
        _plant(mission, None, new.milestones)
        record(mission, "created", "Created.")
        return start(mission.id) if new.start else mission


def edit(mission_id: int, changes: MissionChanges) -> Mission:
    with editable(mission_id) as mission:
        given = changes.model_dump(exclude_none=True)
        changed = {name: value for name, value in given.items() if getattr(mission, name) != value}
        _check_workflow(changed.get("workflow_id", ""), mission.project_id)
        for name, value in changed.items():
            setattr(mission, name, value)
        if changed.keys() & {"budget_dollars", "budget_tokens"}:
            for _, task_id in costs.held_at_the_cap([mission.id]):
                transition.release(Task.get_by_id(task_id), "Its mission's cap has changed.")
        if changed:
            record(mission, "edited", f"Changed {listed([camel(name) for name in changed])}.")
    return mission


def start(mission_id: int) -> Mission:
    """Starts the slice whose turn it is. Asking twice starts no second one."""
    with editable(mission_id) as mission:
        tree = trees.of(mission)
        if not tree.features:
            raise WrongState("It has no feature yet. Add a milestone, a slice and a feature first.", "NOTHING_TO_START")
        _set_paused(mission, False)
        if turn := tree.startable:
            MissionPart.update(started=True).where(MissionPart.id == turn.id).execute()
        if turn or not mission.started:
            record(mission, "started", f"Started {turn.title}." if turn else "Started.")
        mission.started = True
    return mission


def pause(mission_id: int) -> Mission:
    """Its tasks stop where they are, and no new one is made."""
    with editable(mission_id) as mission:
        _set_paused(mission, True)
    return mission


def resume(mission_id: int) -> Mission:
    with editable(mission_id) as mission:
        _set_paused(mission, False)
    return mission


def archive(mission_id: int) -> Mission:
    """Its unfinished tasks stay on the board, paused."""
    with changing(mission_id) as mission:
        if not mission.archived:
            _set_paused(mission, mission.paused or mission.started or bool(_unfinished(mission)))
            mission.archived = True
            record(mission, "archived", "Archived.")
    return mission


def restore(mission_id: int) -> Mission:
    """One that had started comes back paused, so that it does not start spending by surprise."""
    with changing(mission_id) as mission:
        if mission.archived:
            mission.archived = False
            record(mission, "restored", "Restored.")
    return mission


PLAIN_VERBS = {verb.__name__: verb for verb in (start, pause, resume, archive, restore)}


@contextmanager
def editable(mission_id: int) -> Iterator[Mission]:
    with changing(mission_id) as mission:
        if mission.archived:
            raise WrongState(f"Mission {mission.id} is in the archive. Restore it first.", "MISSION_ARCHIVED")
        yield mission


def insert(mission: Mission, parent: MissionPart | None, position: int, outline: FeatureOutline) -> MissionPart:
    place = {"parent_id": parent and parent.id, "level": BELOW[parent.level if parent else None], "position": position}
    words = {"title": outline.title, "description": outline.description, "criteria": outline.acceptance_criteria}
    return MissionPart.create(mission=mission, **place, **words)


def check_size(parts: int) -> None:
    if parts > MOST_PARTS:
        raise BadInput(f"A mission can have {MOST_PARTS:,} parts. Split it in two.", "TOO_MANY_PARTS")


def lands(graph: Graph) -> bool:
    return any(kind_of(node).lands for node in graph.nodes)


def _plant(mission: Mission, parent: MissionPart | None, outlines: Sequence[FeatureOutline]) -> None:
    for position, outline in enumerate(outlines):
        part = insert(mission, parent, position, outline)
        _plant(mission, part, getattr(outline, "slices", None) or getattr(outline, "features", ()))


def _check_workflow(workflow_id: str, project_id: int) -> None:
    if not workflow_id:
        return
    graph = library.load(workflow_id, project_id)
    if not lands(graph):
        raise BadInput(f"The workflow {graph.name} lands nothing, so no feature could be validated. Choose another.")
    answers.fields(graph, {})


def _set_paused(mission: Mission, paused: bool) -> None:
    if mission.paused != paused:
        mission.paused = paused
        for task in _unfinished(mission):
            if task.paused != paused and not task.committing:
                transition.set_paused(task, paused)
        record(mission, *(("paused", "Paused.") if paused else ("resumed", "Resumed.")))


def _unfinished(mission: Mission) -> list[Task]:
    ours = Task.select().join(MissionTask).where(MissionTask.mission == mission)
    return list(ours.where(Task.outcome.is_null(), ~Task.archived, ~Task.deleted))
