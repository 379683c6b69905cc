"""The pages of missions: the list, one mission's tree, and one part with its verdicts."""

from typing import Any

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.missions import findings, interviewing, missions, overview, parts, remedies, trees
from fusion.missions.models import BELOW, MissionTask, Purpose, find
from fusion.missions.schemas import Acceptance, MissionChanges, NewMission, NewPart, PartChanges
from fusion.planning.schemas import NewInterview
from fusion.tasks import board
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo
from fusion.web.task_tabs import task_tab
from fusion.workflow import library

A_PAGE = 20

routes = Blueprint("missions", __name__, url_prefix="/missions")
_PARTS = "missions/parts.html"


@live_page(routes, "")
def index() -> Page:
    project, archived = required_project(), exchange.flag("archived")
    found = overview.listing(project, archived=archived, after=exchange.number("after"), limit=A_PAGE + 1)
    planning = [] if archived else interviewing.under_way(project)
    shown = part(_PARTS, "listing", found[:A_PAGE], len(found) > A_PAGE, planning, archived)
    return Page("missions/index.html", project, {"missions": shown}, subject="")


@routes.post("")
def create() -> ResponseReturnValue:
    title, _, description = replies.form_fields().get("description", "").strip().partition("\n")
    new = NewMission.parse({"title": title, "description": description})
    return replies.go(missions.create(exchange.project(), new).path)


@routes.post("/interviews")
def interview() -> ResponseReturnValue:
    begun = interviewing.start(exchange.project(), NewInterview.parse(replies.form_fields()))
    return replies.go(f"/interviews/{begun.id}")


@live_page(routes, "/<int:mission_id>")
def show(mission_id: int) -> Page:
    tree = trees.of(mission := find(mission_id))
    regions: Regions = {
        "mission-head": part(_PARTS, "head", tree, overview.whats_next(tree)),
        "mission-now": part(_PARTS, "now", tree, overview.cards(tree)),
        "mission-tree": part(_PARTS, "outline", tree.milestones, tree.front),
    }
    return Page("missions/show.html", mission.project, regions, lambda: {"mission": mission}, subject="")


@routes.get("/<int:mission_id>/settings")
def settings(mission_id: int) -> str:
    mission = find(mission_id)
    workflows = [each for each in library.every(mission.project_id) if missions.lands(each)]
    return render_template("missions/settings.html", project=mission.project, mission=mission, workflows=workflows)


@routes.post("/<int:mission_id>/settings")
def edit(mission_id: int) -> ResponseReturnValue:
    return replies.go(missions.edit(mission_id, MissionChanges.parse(replies.form_fields())).path, "Saved.")


@routes.post("/<int:mission_id>/<any(start, pause, resume, archive, restore):verb>")
def steer(mission_id: int, verb: str) -> ResponseReturnValue:
    missions.PLAIN_VERBS[verb](mission_id)
    return replies.stay()


@routes.post("/<int:mission_id>/parts")
def add_part(mission_id: int) -> ResponseReturnValue:
    added = parts.add(mission_id, NewPart.parse(replies.form_fields()))
    return replies.stay(
        f"Added the {added.level}.", link=url_for(".show_part", mission_id=mission_id, part_id=added.id)
    )


@live_page(routes, "/<int:mission_id>/parts/<int:part_id>")
def show_part(mission_id: int, part_id: int) -> Page:
    tree = trees.of(mission := find(mission_id))
    found = tree.part(part_id)
    tasks = Task.select(*board.CARD_FIELDS).where(Task.id.in_([each.task_id for each in found.works]))
    cards = board.cards(mission.project, list(tasks.order_by(Task.number)))
    regions: Regions = {
        "part-head": part(_PARTS, "part_head", tree, found),
        "part-body": part(_PARTS, "part_body", found, findings.of(found), cards),
    }

    def context() -> dict[str, Any]:
        parents = [each for each in tree.parts.values() if BELOW.get(each.level) == found.level]
        siblings = tree.parts[found.parent_id].children if found.parent_id else tree.milestones
        place = {"parents": parents, "siblings": siblings, "below": BELOW.get(found.level)}
        return {"mission": mission, "part": found, **place}

    return Page("missions/part.html", mission.project, regions, context, subject="")


@routes.post("/<int:mission_id>/parts/<int:part_id>")
def edit_part(mission_id: int, part_id: int) -> ResponseReturnValue:
    parts.edit(mission_id, part_id, PartChanges.parse(replies.form_fields()))
    return replies.go(url_for(".show_part", mission_id=mission_id, part_id=part_id), "Saved.")


@routes.post("/<int:mission_id>/parts/<int:part_id>/<any(start, retry, validate, remove, restore):verb>")
def steer_part(mission_id: int, part_id: int, verb: str) -> ResponseReturnValue:
    remedies.PART_VERBS[verb](mission_id, part_id)
    if verb != "remove":
        return replies.stay()
    back = url_for(".steer_part", mission_id=mission_id, part_id=part_id, verb="restore")
    return replies.stay("Removed.", undo=Undo(back))


@routes.post("/<int:mission_id>/parts/<int:part_id>/accept")
def accept(mission_id: int, part_id: int) -> ResponseReturnValue:
    remedies.accept(mission_id, part_id, Acceptance.parse(replies.form_fields()).assertion)
    return replies.stay()


def _validation(task: Task) -> MissionTask | None:
    link = MissionTask.with_id(task.id)
    return link if link and link.purpose == Purpose.VALIDATE else None


@task_tab("verdicts", 5, applies=_validation)
def _verdicts(task: Task, card: Card) -> Regions:
    link = _validation(task)
    return {"tab": part(_PARTS, "verdicts", findings.of_validation(link) if link else [])}
