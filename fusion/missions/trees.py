"""Reading whole missions, in the same few queries however many and however large they are."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from fusion.errors import NotFound
from fusion.missions import costs, progress
from fusion.missions.costs import NOTHING, Spend
from fusion.missions.models import BELOW, Level, Mission, MissionPart, MissionTask, Purpose
from fusion.missions.progress import Part, Remedy, State, Work
from fusion.store.database import db
from fusion.tasks.models import Task
from fusion.text import counted, dollars, one_line


class MissionStatus(StrEnum):
    DRAFT = "draft"
    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    COMPLETE = "complete"
    ARCHIVED = "archived"


@dataclass(frozen=True)
class Obstacle:
    """Something that only a person can settle, and that no card asks about."""

    part: Part | None
    reason: str
    remedies: tuple[Remedy, ...]
    is_the_cap: bool = False

    @property
    def sentence(self) -> str:
        return f"{self.part.title}: {self.reason}" if self.part else self.reason


@dataclass
class Tree:
    mission: Mission
    milestones: list[Part] = field(default_factory=list)
    spend: Spend = NOTHING  # With that of removed parts.
    held: list[str] = field(default_factory=list)  # The tasks that wait at the cap.

    @cached_property
    def parts(self) -> dict[int, Part]:
        """In reading order."""
        return {part.id: part for milestone in self.milestones for part in milestone.walk()}

    def part(self, part_id: int) -> Part:
        if part_id not in self.parts:
            raise NotFound(f"Mission {self.mission.id} has no part {one_line(str(part_id), 20)}.", "PART_NOT_FOUND")
        return self.parts[part_id]

    def above(self, part: Part) -> list[Part]:
        """Its milestone, and then its slice."""
        parent = self.parts.get(part.parent_id or 0)
        return [*self.above(parent), parent] if parent else []

    @property
    def features(self) -> int:
        return sum(each.features for each in self.milestones)

    @property
    def features_complete(self) -> int:
        return sum(each.features_complete for each in self.milestones)

    @property
    def is_complete(self) -> bool:
        return bool(self.milestones) and self.front is None

    @cached_property
    def front(self) -> Part | None:
        """The first slice that is not complete, or the milestone before it if that is not."""
        milestone = next((each for each in self.milestones if each.state is not State.COMPLETE), None)
        return milestone and next((each for each in milestone.children if each.state is not State.COMPLETE), milestone)

    @property
    def startable(self) -> Part | None:
        """The slice whose turn it is."""
        return self.front if self.front is self.upcoming and self.front and self.front.children else None

    @cached_property
    def upcoming(self) -> Part | None:
        slices = (each for milestone in self.milestones for each in milestone.children if not each.started)
        return next((each for each in slices if not all(child.started for child in each.children)), None)

    @cached_property
    def open_works(self) -> list[tuple[Part, Work]]:
        return [(part, work) for part in self.parts.values() for work in part.works if work.is_open]

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        mission, front = self.mission, self.front
        found = [Obstacle(each, each.reason, each.remedies) for each in self.parts.values() if each.reason]
        if mission.paused or mission.archived:
            return found
        is_due = any(each.due for each in self.parts.values())
        if self.held or (is_due and not costs.has_room(mission, self.spend)):
            found.insert(0, Obstacle(None, self._cap_reached(), (Remedy.EDIT,), is_the_cap=True))
        if mission.refusal:
            found.insert(0, Obstacle(None, mission.refusal, (Remedy.START, Remedy.EDIT)))
        if mission.started and not self.milestones:
            found.append(Obstacle(None, "It has no milestone.", (Remedy.ADD,)))
        elif mission.started and front and not front.children:
            found.append(Obstacle(front, f"It has no {BELOW[front.level]}.", (Remedy.ADD, Remedy.EDIT)))
        elif mission.started and not mission.autopilot and self.startable:
            found.append(Obstacle(front, "It is next, and autopilot is off.", (Remedy.START,)))
        return found

    @property
    def status(self) -> MissionStatus:
        if self.mission.archived or self.is_complete:
            return MissionStatus.ARCHIVED if self.mission.archived else MissionStatus.COMPLETE
        if self.mission.paused:
            return MissionStatus.PAUSED
        if self.obstacles or any(work.ask or work.paused for _, work in self.open_works):
            return MissionStatus.WAITING
        return MissionStatus.RUNNING if self.mission.started or self.open_works else MissionStatus.DRAFT

    def _cap_reached(self) -> str:
        """The cap that is nearer is the one that stopped it."""
        mission, spend = self.mission, self.spend
        by_dollars = spend.dollars * mission.budget_tokens > spend.tokens * mission.budget_dollars
        in_dollars = by_dollars or not mission.budget_dollars or (not spend.calls and mission.budget_tokens > 10**6)
        cap = dollars(mission.budget_dollars) if in_dollars else counted(mission.budget_tokens, "token")
        return f"It has reached its spending cap of {cap}. Raise the cap to go on."


def of(mission: Mission) -> Tree:
    return of_all([mission])[0]


def of_all(missions: Sequence[Mission]) -> list[Tree]:
    if not missions:
        return []
    trees = {mission.id: Tree(mission) for mission in missions}
    parts = _parts(list(trees))
    for part in parts.values():
        if part.level == Level.MILESTONE:
            trees[part.mission_id].milestones.append(part)
        elif part.parent_id in parts:
            parts[part.parent_id].children.append(part)
    spends, reverts, spent = costs.by_task(missions), _reverts(), defaultdict(list)
    for mission_id, part_id, *columns, verdicts in _tasks(list(trees)):
        work = Work(*columns, _decoded(verdicts) if columns[1] == Purpose.VALIDATE else {})  # type: ignore[call-arg]
        work.spend = spends.get(work.task_id, NOTHING)
        spent[mission_id].append(work.spend)
        if work.task_id in reverts:
            work.reverts, work.reverted_by = _undone(work.task_id, reverts)
        if part_id in parts:
            parts[part_id].works.append(work)
    for mission_id, task_id in costs.held_at_the_cap(list(trees)):
        trees[mission_id].held.append(task_id)
    for mission_id, tree in trees.items():
        tree.spend = Spend.total(spent[mission_id])
        for milestone in tree.milestones:
            progress.settle(milestone)
    return list(trees.values())


def _parts(mission_ids: list[int]) -> dict[int, Part]:
    """Rows are read from the cursor, since making a model of each takes longer than all the rest."""
    row = MissionPart
    query = row.select(
        *(row.id, row.mission, row.parent_id, row.level, row.started, row.built_elsewhere, row.round, row.most_fixes),
        *(row.title, row.description, row.criteria, row.accepted),
    )
    found = db.execute(query.where(row.mission.in_(mission_ids), ~row.removed).order_by(row.position, row.id))
    return {
        columns[0]: Part(*columns, _decoded(criteria), _decoded(accepted))  # type: ignore[call-arg]
        for *columns, criteria, accepted in found
    }


def _tasks(mission_ids: list[int]) -> Any:
    link = MissionTask
    query = link.select(
        *(link.mission, link.part, link.task, link.purpose, link.excused, link.withdrawn, link.basis),
        *(Task.commit, Task.outcome, Task.archived, Task.deleted, Task.ask, Task.paused, link.verdicts),
    )
    return db.execute(query.join(Task).where(link.mission.in_(mission_ids)).order_by(Task.number))


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _reverts() -> dict[str, list[str]]:
    found = defaultdict(list)
    for revert, task_id in db.execute(Task.select(Task.id, Task.reverts).where(Task.reverts > "", Task.commit > "")):
        found[task_id].append(revert)
    return dict(found)


def _undone(task_id: str, reverts: dict[str, list[str]]) -> tuple[tuple[str, ...], str]:
    """Every revert that bears on the task, and the one that stands, if any does."""
    every, standing = tuple[str, ...](), ""
    for revert in reverts.get(task_id, ()):
        theirs, undone_by = _undone(revert, reverts)
        every, standing = (*every, revert, *theirs), standing if undone_by else revert
    return every, standing
