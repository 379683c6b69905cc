"""What people ask of missions: which there are, what is next, and what needs them."""

from dataclasses import dataclass

from peewee import ModelSelect

from fusion.missions import trees
from fusion.missions.models import Mission
from fusion.missions.progress import Part, State
from fusion.missions.trees import MissionStatus, Tree
from fusion.store.projects import Project
from fusion.tasks import board, needs
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.tasks.needs import Kind, Need

MOST_CARDS = 12


@dataclass(frozen=True)
class Cards:
    """Of the tasks that are under way, with the part that each is for."""

    waiting: list[tuple[Part, Card]]
    working: list[tuple[Part, Card]]
    more: int


def listing(project: Project, *, archived: bool = False, after: int = 0, limit: int) -> list[Tree]:
    """The newest first. `after` is the id of the last one seen."""
    query = Mission.select().where(Mission.project == project, Mission.archived == archived)
    query = query.where(Mission.id < after) if after else query
    return trees.of_all(list(query.order_by(Mission.id.desc()).limit(limit)))


def cards(tree: Tree) -> Cards:
    held_up = {work.task_id for _, work in tree.open_works if work.ask or (work.paused and not tree.mission.paused)}
    in_order = sorted(tree.open_works, key=lambda each: each[1].task_id not in held_up)
    parts = {work.task_id: part for part, work in in_order[: len(held_up) + MOST_CARDS]}
    tasks = Task.select(*board.CARD_FIELDS).where(Task.id.in_(list(parts))).order_by(Task.number)
    found = [(parts[card.id], card) for card in board.cards(tree.mission.project, list(tasks))]
    waiting, working = ([each for each in found if (each[1].id in held_up) == side] for side in (True, False))
    return Cards(waiting, working, len(in_order) - len(parts))


def whats_next(tree: Tree) -> str:
    status, front, upcoming = tree.status, tree.front, tree.upcoming
    if status in (MissionStatus.COMPLETE, MissionStatus.ARCHIVED):
        return ""
    if status is MissionStatus.PAUSED:
        return "Nothing, until you resume it."
    if not (front and tree.features):
        return "Add a milestone, a slice in it, and the features of that slice."
    if not tree.mission.started:
        return f"{(upcoming or front).title} begins when you start the mission."
    if not upcoming:
        return "The mission is complete once all that has been started is built and validated."
    milestone = tree.above(upcoming)[0]
    before = next((each for each in tree.milestones if each.state is not State.COMPLETE), milestone)
    when = "" if upcoming is front else f" once {(front if before is milestone else before).title} is complete"
    return f"{'Autopilot starts' if tree.mission.autopilot else 'You can start'} {upcoming.title}{when}."


def _asking() -> "ModelSelect[Mission]":
    return Mission.select().join(Project).where(Mission.asked_at > 0, ~Project.removed)


def _needs(limit: int) -> list[Need]:
    found = trees.of_all(list(_asking().order_by(Mission.asked_at).limit(limit)))
    return [_need(tree) for tree in found if tree.obstacles]


def _need(tree: Tree) -> Need:
    mission, first = tree.mission, tree.obstacles[0]
    kind = Kind.FAILURE if first.part and first.part.reason else Kind.APPROVAL
    said = (mission.title, first.sentence, mission.asked_at, mission.path)
    return Need("mission", mission.subject, mission.project_id, kind, *said, tree)


needs.SOURCES.append(needs.of_rows(_asking, _needs))
