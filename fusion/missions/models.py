"""What is stored of a mission: its words, what people have decided, and which tasks are its own.

No status and no cost is among it. `progress` derives them from the tasks.
"""

import time
from enum import StrEnum

from peewee import (
    AutoField,
    BigIntegerField,
    BooleanField,
    CharField,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.errors import NotFound
from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import one_line

MOST_FIXES = 3
USUAL_DOLLARS = 100.0
USUAL_TOKENS = 200_000_000


class Level(StrEnum):
    MILESTONE = "milestone"
    SLICE = "slice"
    FEATURE = "feature"


BELOW: dict[str | None, Level] = {None: Level.MILESTONE, Level.MILESTONE: Level.SLICE, Level.SLICE: Level.FEATURE}


class Purpose(StrEnum):
    BUILD = "build"
    FIX = "fix"
    VALIDATE = "validate"


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    BLOCKED = "blocked"  # The validator could not tell without a person.
    ERROR = "error"  # The validation itself broke.
    ACCEPTED = "accepted"  # A person let it go with no pass.


class Mission(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    created_at = DoubleField(default=time.time)
    started = BooleanField(default=False)
    autopilot = BooleanField(default=True)
    paused = BooleanField(default=False)
    archived = BooleanField(default=False)
    budget_dollars = DoubleField(default=USUAL_DOLLARS)
    budget_tokens = BigIntegerField(default=USUAL_TOKENS)
    workflow_id = CharField(default="")
    refusal = TextField(default="")  # Why a task that was due could not be made.

    # What the user has been told, so that nothing is said twice and the inbox can count without reading a tree.
    told_complete = BooleanField(default=False)
    asked_at = DoubleField(default=0, index=True)
    asked = JSONField(default=list)

    title = TextField()
    description = TextField(default="")

    @property
    def subject(self) -> str:
        return f"mission-{self.id}"

    @property
    def path(self) -> str:
        return f"/missions/{self.id}"


class MissionPart(Row):
    """A milestone, a slice or a feature."""

    id = AutoField()
    mission = ForeignKeyField(Mission)
    mission_id: int
    parent_id = IntegerField(null=True)
    level = CharField()
    position = IntegerField()
    removed = BooleanField(default=False)
    started = BooleanField(default=False)
    built_elsewhere = BooleanField(default=False)  # A person had it validated with no landed task of its own.
    round = IntegerField(default=0)  # Counts the times that a person has had it validated anew.
    most_fixes = IntegerField(default=MOST_FIXES)
    title = TextField()
    criteria = JSONField(default=list)
    accepted = JSONField(default=list)
    description = TextField(default="")


class MissionTask(Row):
    task = ForeignKeyField(Task, primary_key=True)
    task_id: str
    mission = ForeignKeyField(Mission)
    mission_id: int
    part = ForeignKeyField(MissionPart)
    part_id: int
    purpose = CharField()
    excused = TextField(default="")  # What went wrong with it, once a person has chosen how to go on.
    withdrawn = BooleanField(default=False)  # The mission put it away, and not a person.

    # Of a validation. Verdicts are kept by their assertion's words, so one that is reworded has none.
    basis = CharField(default="")  # Names the landed work that it is about.
    commit = CharField(default="")
    verdicts = JSONField(default=dict)
    findings = JSONField(default=dict)  # The notes and evidence for each verdict.


def find(mission_id: int) -> Mission:
    if not (mission := Mission.with_id(min(mission_id, 2**31))):
        raise NotFound(f"There is no mission {one_line(str(mission_id), 20)}.", "MISSION_NOT_FOUND")
    return mission
