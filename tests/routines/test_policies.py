"""Overlap and missed runs, held against a plain model of them, under a clock that the test moves."""

import random
from datetime import datetime
from itertools import product
from zoneinfo import ZoneInfo

from fusion.engine import schedules
from fusion.engine.jobs import Attempt, Job
from fusion.engine.schedules import Schedule
from fusion.routines import authoring, running, runs
from fusion.routines.models import MissedRuns, Overlap, RoutineRun
from fusion.routines.schemas import NewRoutine
from fusion.routines.steps import Result
from fusion.store.database import db, transaction
from tests.routines.support import task

HOUR = 3600
PARIS = ZoneInfo("Europe/Paris")


def night(month, day):
    """The times of two schedules from midnight before the clocks change, worked out without the cron library."""
    start = datetime(2031, month, day, tzinfo=PARIS).timestamp()
    first = datetime(2031, month, day, *((3, 0) if month == 3 else (2, 30)), tzinfo=PARIS)
    nightly = [first.timestamp(), datetime(2031, month, day + 1, 2, 30, tzinfo=PARIS).timestamp()]
    return {"*/20 * * * *": [start + 1200 * n for n in range(1, 400)], "30 2 * * *": nightly}


class Model:
    def __init__(self, overlap):
        self.overlap, self.open, self.ended = overlap, [], {}

    @property
    def width(self):
        return 4 if self.overlap == "allow" else 1

    def start(self, times):
        if not times or (self.overlap == "skip" and self.open):
            return
        if self.overlap == "replace":
            self.ended |= dict.fromkeys(self.open, "cancelled")
            self.open = []
        self.open = [*self.open, *times][: self.width + 10]

    @property
    def statuses(self):
        return self.ended | {at: "running" if n < self.width else "queued" for n, at in enumerate(self.open)}


def tidy_up():
    for job in list(Job.select().where(Job.kind == runs.TIDY_JOB)):
        job.delete_instance()
        running.JOB_KINDS[2].run(Attempt(job))()


def test_whatever_the_policy_the_clock_change_and_the_downtime_the_runs_are_those_of_the_model(board):
    for seed, (overlap, missed, (month, day)) in enumerate(product(Overlap, MissedRuns, [(3, 30), (10, 26)])):
        chance, model, every = random.Random(seed), Model(overlap), night(month, day)
        cron = "30 2 * * *" if seed % 5 == 0 else "*/20 * * * *"
        coming = every[cron]
        trigger = {"type": "cron", "cron": cron, "timezone": "Europe/Paris"}
        new = {"name": "R", "trigger": trigger, "steps": [task("T")], "overlap": overlap, "missedRuns": missed}
        routine, _ = authoring.create(board.project, NewRoutine.parse(new))
        ours = RoutineRun.select().where(RoutineRun.routine == routine, RoutineRun.status != "skipped")
        Schedule.update(due_at=coming[0]).execute()

        for _ in range(8):
            if not coming:
                break
            if late := chance.choice([0, 0, 0, 59, 60, HOUR, 5 * HOUR + 90]):
                db.close()  # A restart: nothing but the database is left.
            now = coming[0] + late
            due, coming = [at for at in coming if at <= now], [at for at in coming if at > now]
            model.start(due[-10:] if missed == "catch-up" else [at for at in due if now - at < 60])
            with transaction():
                schedules.fire(Schedule.get().key, now)
                tidy_up()
                if model.open and chance.random() < 0.4:
                    at = model.open.pop(chance.randrange(min(len(model.open), model.width)))
                    model.ended[at] = chance.choice(["succeeded", "failed"])
                    result = Result(problem="No." * (model.ended[at] == "failed"))
                    runs.finish_step(ours.where(RoutineRun.scheduled_for == at).get(), result)
                    tidy_up()
            found = [(run.scheduled_for, run.status) for run in ours.order_by(RoutineRun.id)]
            assert found == sorted(model.statuses.items()), (seed, overlap, missed, cron)
            assert Job.select().where(Job.kind == runs.STEP_JOB).count() == min(len(model.open), model.width)

        authoring.delete(routine.id)
        with transaction():
            tidy_up()
        assert Job.select().count() == 0
