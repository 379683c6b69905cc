"""Backing up on request, and on the schedule that `backupSchedule` gives."""

import time
from pathlib import Path

from fusion.engine import jobs, schedules
from fusion.engine.engine import JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.engine.schedules import Firing
from fusion.store import backups, events, settings
from fusion.store.backups import Backup, Reason
from fusion.store.database import transaction

BACKUP = "backup"  # The kind of job, and the subject of its events.
SETTING = "backupSchedule"
FAILED = "backup:failed"
HOUR = 3600
DAY = 24 * HOUR
AFTER_START = 60  # A server that has just started or woken has tasks to resume first.


def back_up(to: Path | None = None, reason: Reason = Reason.MANUAL) -> Backup:
    backup = backups.make(reason, to)
    with transaction():
        events.record("backup:made", f"Backed up to {backup.path}.", None, BACKUP)
    return backup


def kept() -> int:
    """How many scheduled backups are kept. None are while either setting turns them off."""
    shared = settings.of(None)
    return shared.backups_kept if shared.backup_schedule else 0


def failure() -> str | None:
    """Why the daily backup failed, unless a backup has been made since."""
    return next((event.text for event in events.latest(BACKUP, 1) if event.kind == FAILED), None)


def _fire(firing: Firing) -> None:
    now = time.time()
    was_missed = all(now - at > schedules.ON_TIME for at in firing.times)
    jobs.ensure(BACKUP, BACKUP, None, at=now + AFTER_START * was_missed)


def _run(attempt: Attempt) -> None:
    if number := kept():
        back_up(reason=Reason.DAILY)
        backups.rotate(number)


def _fail(job: Job, reason: str) -> None:
    events.record(FAILED, f"The daily backup failed, and is tried again each hour. {reason}", None, BACKUP)
    jobs.ensure(BACKUP, BACKUP, None, at=time.time() + HOUR)


schedules.ACTIONS[SETTING] = _fire
schedules.HAS_EFFECT[SETTING] = lambda: bool(kept())
JOB_KIND = JobKind(BACKUP, _run, _fail, timeout=HOUR, most_at_once=1)
