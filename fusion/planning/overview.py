"""Reading interviews: how each stands, and which wait for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from peewee import ModelSelect, Value

from fusion.planning.models import MODELS_TURN, PERSONS_TURN, SUBJECT, Interview, Stage
from fusion.store.projects import Project
from fusion.tasks import consultations, needs
from fusion.tasks.consultations import Consultation
from fusion.tasks.needs import Kind, Need
from fusion.tasks.standing import Standing, Status
from fusion.text import counted


@dataclass(frozen=True)
class Waiting:
    id: int
    reason: str
    """The question, what is ready to be looked over, or why it failed."""
    failed: bool
    question: dict[str, Any] | None


def listing(project: Project, *, ended: bool | None = None, after: int = 0, limit: int) -> list[Interview]:
    """The newest first. `after` is the id of the last one seen."""
    query = Interview.select().where(Interview.project == project, ~Interview.discarded)
    if ended is not None:
        query = query.where(Interview.stage == Stage.DONE if ended else Interview.stage != Stage.DONE)
    return list((query.where(Interview.id < after) if after else query).order_by(Interview.id.desc()).limit(limit))


def standings(project: Project, rows: Sequence[Interview]) -> dict[int, Standing]:
    at_work = consultations.standings(project, [each.subject for each in rows])
    return {each.id: at_work.get(each.subject) or _at_rest(each) for each in rows}


def standing(interview: Interview) -> Standing:
    return standings(interview.project, [interview])[interview.id]


def open_question(interview: Interview) -> dict[str, Any] | None:
    return interview.questions[-1] if interview.stage == Stage.QUESTION else None


def _waiting() -> "ModelSelect[Interview]":
    failed = Consultation.select(Consultation.subject).where(Consultation.ask.is_null(False))
    has_failed = Value(SUBJECT).concat(Interview.id.cast("text")).in_(failed)
    unfinished = Interview.stage.in_([*PERSONS_TURN, *MODELS_TURN])
    query = Interview.select().join(Project).where(unfinished, ~Interview.discarded, ~Project.removed)
    return query.where(Interview.stage.in_(PERSONS_TURN) | has_failed)


def _needs(limit: int) -> list[Need]:
    rows = list(_waiting().order_by(Interview.since).limit(limit))
    stuck = Consultation.subject.in_([each.subject for each in rows if each.stage in MODELS_TURN])
    failures = {each.subject: each for each in Consultation.select().where(stuck)}
    return [_need(each, failures.get(each.subject)) for each in rows]


def _need(interview: Interview, failure: Consultation | None) -> Need:
    reason, since = (failure.reason, failure.failed_at) if failure else (_at_rest(interview).reason, interview.since)
    about = Waiting(interview.id, reason, bool(failure), open_question(interview))
    kind = Kind.FAILURE if failure else Kind.QUESTION if about.question else Kind.APPROVAL
    said = (interview.headline, reason, since, f"/interviews/{interview.id}")
    return Need("interview", interview.subject, interview.project_id, kind, *said, about)


def _at_rest(interview: Interview) -> Standing:
    if not interview.is_open:
        return Standing(Status.DONE)
    if question := open_question(interview):
        return Standing(Status.WAITING, question["question"])
    if interview.stage == Stage.DRAFT:
        return Standing(Status.WAITING, "The draft is ready to look over.")
    return Standing(Status.WAITING, f"{counted(len(interview.subtasks), 'subtask')} to look over.")


needs.SOURCES.append(needs.of_rows(_waiting, _needs))
