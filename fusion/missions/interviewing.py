"""An interview that ends in a mission. Its questions, pages and verbs are those of any interview."""

from typing import Self

from pydantic import Field, model_validator

from fusion.missions import missions
from fusion.missions.schemas import MOST_PARTS, MilestoneOutline, NewMission
from fusion.planning import interviewer, interviews
from fusion.planning.interviewer import Aim, Draft, SubmitLastStep, SubmitStep
from fusion.planning.models import Interview, Stage
from fusion.planning.schemas import NewInterview
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import clipped, one_line

AIM = "mission"


class MissionDraft(Draft):
    milestones: list[MilestoneOutline] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        slices = [each for milestone in self.milestones for each in milestone.slices]
        features = [feature for each in slices for feature in each.features]
        if not (all(each.slices for each in self.milestones) and all(each.features for each in slices)):
            raise ValueError("needs a slice in each milestone, and a feature in each slice")
        if not all(each.acceptance_criteria for each in features):
            raise ValueError("needs acceptance criteria for each feature")
        if len(self.milestones) + len(slices) + len(features) > MOST_PARTS:
            raise ValueError(f"has more than {MOST_PARTS} parts")
        return self


class SubmitMissionStep(SubmitStep):
    """Hand in either your next question or the draft of the mission."""

    draft: MissionDraft | None = None


class SubmitMission(SubmitLastStep):
    """Hand in the draft of the mission. No question is left."""

    draft: MissionDraft


def start(project: Project, new: NewInterview) -> Interview:
    with transaction():
        interview = interviews.start(project, new)
        interview.aim = AIM
        interview.save()
    return interview


def under_way(project: Project) -> list[Interview]:
    ours = Interview.select().where(Interview.project == project, Interview.aim == AIM, ~Interview.discarded)
    return list(ours.where(Interview.stage != Stage.DONE).order_by(Interview.id.desc()).limit(20))


def _drafted(interview: Interview, draft: MissionDraft) -> None:
    words = {"title": one_line(draft.title, 200), "description": clipped(draft.description, 19_000)}
    mission = missions.create(interview.project, NewMission.parse({**words, "milestones": draft.milestones}))
    interview.title, interview.became = mission.title, mission.path
    interviews.enter(interview, Stage.DONE, "drafted", f"Drafted the mission {mission.title}.")


interviewer.AIMS[AIM] = Aim("mission planner", SubmitMissionStep, SubmitMission, _drafted)
