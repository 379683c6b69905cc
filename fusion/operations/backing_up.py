"""Backing up on request, and once a day."""

import time
from functools import partial
from pathlib import Path

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.store import backups, events, settings
from fusion.store.backups import Backup, Reason
from fusion.store.database import transaction

BACKUP = "backup"  # The kind of job, and the subject of its events.
FAILED = "backup:failed"
HOUR = 3600
DAY = 24 * HOUR
AFTER_START = 60  # A server that has just started has tasks to resume first.


def back_up(to: Path | None = None, reason: Reason = Reason.MANUAL) -> Backup:
    backup = backups.make(reason, to)
    with transaction():
        events.record("backup:made", f"Backed up to {backup.path}.", None, BACKUP)
    return backup


def failure() -> str | None:
    """Why the daily backup failed, unless a backup has been made since."""
    return next((event.text for event in events.latest(BACKUP, 1) if event.kind == FAILED), None)


def schedule(soonest: float = AFTER_START) -> None:
    """There is only ever one job, and it is timed from the last backup, so a long sleep is made up for once."""
    with transaction():
        jobs.ensure(BACKUP, BACKUP, None, at=max(_due_at(), time.time() + soonest))


def _due_at() -> float:
    now = time.time()  # A backup from the future was made under a wrong clock, and must not put off the next.
    return next((backup.at + DAY for backup in backups.every(Reason.DAILY) if backup.at <= now), 0)


def _run(attempt: Attempt) -> Conclusion:
    """While backups are off it still looks every hour, so that turning them on needs no restart."""
    if (kept := settings.of(None).backups_kept) and _due_at() <= time.time():
        back_up(reason=Reason.DAILY)
        backups.rotate(kept)
    return partial(schedule, HOUR)


def _fail(job: Job, reason: str) -> None:
    events.record(FAILED, f"The daily backup failed, and is tried again each hour. {reason}", None, BACKUP)
    schedule(HOUR)


JOB_KIND = JobKind(BACKUP, _run, _fail, timeout=HOUR, most_at_once=1)
