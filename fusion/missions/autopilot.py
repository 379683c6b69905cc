"""Taking every step that is due, in the transaction of whatever made it due.

There are two causes: a verb changes the mission, or one of its tasks moves. Both go through `changing`, so a mission
has no job of its own and nothing to catch up on after a crash.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fusion.errors import BadInput
from fusion.missions import costs, filing, trees
from fusion.missions.models import Mission, MissionPart, MissionTask, Purpose, find
from fusion.missions.trees import Tree
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.tasks import transition
from fusion.tasks.models import Task
from fusion.text import counted
from fusion.workflow.graph import Role

MOST_BUILDING = 25  # A larger slice gets its tasks as these end, so that no landing waits for hundreds to be made.

_BEARING = ("task:landed", "task:restored", "task:moved")
_is_changing = ContextVar("is_changing", default=False)


@contextmanager
def changing(mission_id: int) -> Iterator[Mission]:
    with transaction():
        token = _is_changing.set(True)
        try:
            mission = find(mission_id)
            yield mission
            _advance(mission)
            mission.save()
            announce(Change(mission.project_id, mission.subject))
        finally:
            _is_changing.reset(token)


def follow(link: MissionTask, task: Task, kind: str | None) -> None:
    """Most transitions change nothing for the mission, and reading its tree is saved."""
    if _is_changing.get() or (kind == "task:archived" and task.outcome):
        return
    bears = task.is_put_away or kind in _BEARING or task.reason == costs.AT_THE_CAP
    if bears or Mission.get_by_id(link.mission_id).asked_at:
        with changing(link.mission_id):
            pass


def record(mission: Mission, what: str, text: str) -> None:
    events.record(f"mission:{what}", text, mission.project_id, mission.subject, title=mission.title)


def _advance(mission: Mission) -> None:
    mission.refusal, tree = "", trees.of(mission)
    if stale := [work.task_id for part in tree.parts.values() for work in part.stale]:
        for task_id in stale:
            withdraw(Task.get_by_id(task_id), "Withdrawn, since what it was to validate has changed.")
        tree = trees.of(mission)
    if not (mission.paused or mission.archived):
        if mission.started and mission.autopilot and (turn := tree.startable):
            MissionPart.update(started=True).where(MissionPart.id == turn.id).execute()
            record(mission, "advanced", f"Autopilot started {turn.title}.")
            tree = trees.of(mission)
        if costs.has_room(mission, tree.spend) and _file_what_is_due(tree):
            tree = trees.of(mission)
    _tell(tree)


def withdraw(validation: Task, why: str) -> None:
    MissionTask.update(withdrawn=True).where(MissionTask.task == validation.id).execute()
    transition.enter(validation, validation.graph.entry(Role.DONE), "task:moved", why)
    transition.archive(validation)


def _file_what_is_due(tree: Tree) -> bool:
    room = MOST_BUILDING - sum(work.purpose == Purpose.BUILD for _, work in tree.open_works)
    builds = [part for part in tree.parts.values() if part.due is Purpose.BUILD][: max(room, 0)]
    due = [*(part for part in tree.parts.values() if part.due and part.due is not Purpose.BUILD), *builds]
    for part in due:
        try:
            filing.file(tree, part)
        except BadInput as refusal:  # Its workflow is gone, say. The landing that led here must still be stored.
            tree.mission.refusal = f"A task could not be made. {refusal}"
    return bool(due)


def _tell(tree: Tree) -> None:
    mission = tree.mission
    asked = [] if mission.paused or mission.archived else [each.sentence for each in tree.obstacles]
    if news := [each for each in asked if each not in mission.asked]:
        record(mission, "waiting", news[0])
    mission.asked, mission.asked_at = asked, (mission.asked_at or time.time()) if asked else 0
    if tree.is_complete and not mission.told_complete:
        accepted = sum(len(part.assertions) - len(part.to_validate) for part in tree.parts.values())
        exceptions = f", with {counted(accepted, 'assertion')} accepted by you" if accepted else ""
        record(mission, "completed", f"{counted(tree.features, 'feature')} built and validated{exceptions}.")
    mission.told_complete = tree.is_complete
