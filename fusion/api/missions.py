from flask import Blueprint

from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.inputs import Query
from fusion.missions import documents, interviewing, missions, overview, parts, remedies
from fusion.missions.models import find
from fusion.missions.schemas import Acceptance, MissionChanges, NewMission, NewPart, PartChanges
from fusion.missions.shapes import ListedMission, Mission, MissionPart
from fusion.planning import documents as interview_documents
from fusion.planning.schemas import NewInterview
from fusion.planning.shapes import Interview
from fusion.store.projects import Project

routes = Blueprint("missions", __name__)


class MissionFilter(Query):
    archived: bool = False


@routes.get("/missions")
def index(project: Project, query: MissionFilter) -> Paged[ListedMission]:
    """List a project's missions, the newest first."""
    after, limit = exchange.number("after"), exchange.limit() + 1
    found = overview.listing(project, archived=query.archived, after=after, limit=limit)
    return exchange.paged([documents.listed(each) for each in found], [each.mission.id for each in found])


@routes.post("/missions")
def create(project: Project, body: NewMission) -> Created[Mission]:
    """Create a mission, with as much of its tree as is known."""
    return documents.mission(missions.create(project, body)), 201


@routes.post("/missions/interviews")
def interview(project: Project, body: NewInterview) -> Created[Interview]:
    """Start an interview that ends in a mission. It goes on under /interviews."""
    return interview_documents.interview(interviewing.start(project, body)), 201


@routes.get("/missions/<int:mission_id>")
def show(mission_id: int) -> Mission:
    """Show a mission: its tree, what is next and what is in the way."""
    return documents.mission(find(mission_id))


@routes.patch("/missions/<int:mission_id>")
def edit(mission_id: int, body: MissionChanges) -> Mission:
    """Change a mission's words, cap, workflow or autopilot."""
    return documents.mission(missions.edit(mission_id, body))


@routes.post("/missions/<int:mission_id>/<any(start, pause, resume, archive, restore):verb>")
def steer(mission_id: int, verb: str) -> Mission:
    """Start a mission or its next slice, pause or resume it with its tasks, or archive or restore it."""
    return documents.mission(missions.PLAIN_VERBS[verb](mission_id))


@routes.post("/missions/<int:mission_id>/parts")
def add_part(mission_id: int, body: NewPart) -> Created[MissionPart]:
    """Add a milestone, a slice or a feature."""
    added = parts.add(mission_id, body)
    return documents.part(find(mission_id), added.id), 201


@routes.get("/missions/<int:mission_id>/parts/<int:part_id>")
def show_part(mission_id: int, part_id: int) -> MissionPart:
    """Show a part, with each verdict's evidence."""
    return documents.part(find(mission_id), part_id)


@routes.patch("/missions/<int:mission_id>/parts/<int:part_id>")
def edit_part(mission_id: int, part_id: int, body: PartChanges) -> MissionPart:
    """Change or move a part. A reworded criterion loses its verdict."""
    return documents.part(parts.edit(mission_id, part_id, body), part_id)


@routes.post("/missions/<int:mission_id>/parts/<int:part_id>/<any(start, retry, validate, remove, restore):verb>")
def steer_part(mission_id: int, part_id: int, verb: str) -> Mission:
    """Start a part out of turn, give it another task, validate it anew, or remove or restore it."""
    return documents.mission(remedies.PART_VERBS[verb](mission_id, part_id))


@routes.post("/missions/<int:mission_id>/parts/<int:part_id>/accept")
def accept(mission_id: int, part_id: int, body: Acceptance) -> Mission:
    """Let assertions go on your word. They are shown as accepted, and never as passed."""
    return documents.mission(remedies.accept(mission_id, part_id, body.assertion))
