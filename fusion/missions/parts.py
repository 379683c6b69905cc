"""The verbs that edit a mission's tree. Each is safe while its tasks run."""

from fusion.errors import BadInput, NotFound, WrongState
from fusion.harness import prompts
from fusion.missions import autopilot, missions, trees
from fusion.missions.autopilot import record
from fusion.missions.missions import editable
from fusion.missions.models import BELOW, Level, Mission, MissionPart, MissionTask, Purpose
from fusion.missions.schemas import NewPart, PartChanges
from fusion.tasks import authoring, transition
from fusion.tasks.models import Task
from fusion.text import one_line


def add(mission_id: int, new: NewPart) -> MissionPart:
    """A feature that is added to a slice which has started is built at once."""
    with editable(mission_id) as mission:
        tree = trees.of(mission)
        missions.check_size(len(tree.parts) + 1)
        parent = MissionPart.get_by_id(tree.part(new.parent_id).id) if new.parent_id else None
        if parent and parent.level == Level.FEATURE:
            raise BadInput(f"Part {parent.id} is a feature, which has no parts. Add it to a slice or a milestone.")
        row = missions.insert(mission, parent, 0, new)
        _place(row, new.position)
        record(mission, "edited", f"Added the {row.level} {row.title}.")
    return row


def edit(mission_id: int, part_id: int, changes: PartChanges) -> Mission:
    """A task that is building the part is told of its new words."""
    with editable(mission_id) as mission:
        tree = trees.of(mission)
        part, row = tree.part(part_id), MissionPart.get_by_id(part_id)
        words = {"title": changes.title, "description": changes.description, "criteria": changes.acceptance_criteria}
        changed = {name: value for name, value in words.items() if value not in (None, getattr(row, name))}
        for name, value in changed.items():
            setattr(row, name, value)
            setattr(part, name, value)
        row.accepted = [text for text in row.accepted if text in part.assertions]
        if is_moved := changes.parent_id not in (None, row.parent_id):
            parent = tree.part(changes.parent_id or 0)
            if BELOW.get(parent.level) != row.level:
                raise BadInput(f"A {row.level} cannot be in a {parent.level}.")
            row.parent_id = parent.id
        row.save()
        if is_moved or changes.position is not None:
            _place(row, changes.position)
        for work in part.works if changed else ():
            if work.is_open and work.purpose != Purpose.VALIDATE:
                authoring.note(Task.get_by_id(work.task_id), prompts.render("missions/changed", part=part))
        if changed or is_moved or changes.position is not None:
            record(mission, "edited", f"{'Changed' if changed else 'Moved'} the {row.level} {row.title}.")
    return mission


def remove(mission_id: int, part_id: int) -> Mission:
    """With all below it. Their unfinished tasks go to the archive with their work, and what has landed stays."""
    with editable(mission_id) as mission:
        part = trees.of(mission).part(part_id)
        why = f"Its {part.level} was removed from the mission."
        for work in (work for each in part.walk() for work in each.works if work.is_open):
            task = Task.get_by_id(work.task_id)
            if work.purpose == Purpose.VALIDATE:
                autopilot.withdraw(task, why)
            else:
                MissionTask.update(withdrawn=True).where(MissionTask.task == task).execute()
                transition.archive(task)
        MissionPart.update(removed=True).where(MissionPart.id == part.id).execute()
        record(mission, "edited", f"Removed the {part.level} {part.title} (part {part.id}).")
    return mission


def restore(mission_id: int, part_id: int) -> Mission:
    """The tasks that its removal stopped go on."""
    with editable(mission_id) as mission:
        row = MissionPart.with_id(min(part_id, 2**31))
        if not row or row.mission_id != mission.id:
            raise NotFound(f"Mission {mission.id} never had a part {one_line(str(part_id), 20)}.", "PART_NOT_FOUND")
        was_removed, row.removed = row.removed, False
        row.save()
        tree = trees.of(mission)
        if row.id not in tree.parts:
            raise WrongState(f"The part that {row.title} was in has been removed. Restore that first.")
        missions.check_size(len(tree.parts))
        for work in (work for each in tree.parts[row.id].walk() for work in each.works if was_removed):
            if work.withdrawn and work.purpose != Purpose.VALIDATE:
                _bring_back(Task.get_by_id(work.task_id), paused=mission.paused)
        if was_removed:
            _place(row, row.position)
            record(mission, "edited", f"Restored the {row.level} {row.title}.")
    return mission


def _bring_back(task: Task, *, paused: bool) -> None:
    MissionTask.update(withdrawn=False).where(MissionTask.task == task).execute()
    if task.archived and not (task.outcome or task.deleted):
        transition.restore(task)
        if not paused:
            transition.set_paused(task, False)


def _place(row: MissionPart, position: int | None) -> None:
    same_parent = MissionPart.parent_id == row.parent_id if row.parent_id else MissionPart.parent_id.is_null()
    others = MissionPart.select(MissionPart.id, MissionPart.position).where(
        MissionPart.mission == row.mission_id, same_parent, ~MissionPart.removed, MissionPart.id != row.id
    )
    siblings = list(others.order_by(MissionPart.position, MissionPart.id))
    siblings.insert(len(siblings) if position is None else position, row)
    for place, each in enumerate(siblings):
        if each.position != place:
            each.position = place
            each.save()
