"""What the three steps of a pull request share: their reach, and what becomes of a failure."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from fusion.forges import connections, polling, pulls
from fusion.forges.client import Forbidden, ForgeError, Unavailable
from fusion.forges.connections import REFUSED, SEEN, NotConnected
from fusion.forges.models import PullRequest
from fusion.forges.pulls import Report
from fusion.forges.remote import Remote
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Visit
from fusion.tasks import transition
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait

FAILURES = "forge_failures"
QUIET_FAILURES = 6  # About a quarter of an hour.
LONGEST_RETRY = 900


class Step:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.run: Run = visit.run
        self.connection = connections.required(self.run.project)
        self.forge = connections.reach(self.connection)

    @cached_property
    def remote(self) -> Remote:
        return Remote(self.run, self.connection, self.forge.client.token)

    @property
    def record(self) -> PullRequest | None:
        """One in a repository that the project has since left does not count."""
        found = PullRequest.with_id(self.run.task.id)
        return found if found and found.place == self.connection.place else None

    def look(self) -> tuple[PullRequest, Report] | None:
        if not (record := self.record) or not record.number:
            return None
        report = pulls.read(self.forge, record.number)
        return self.note(report), report

    def note(self, report: Report) -> PullRequest:
        with self.run.attempt.transaction():
            record = pulls.store(self.run.task.id, report)
            if record.is_open:
                connections.look_soon(record.project_id, polling.SOONEST)
        return record


def take(visit: Visit, act: Callable[[Step], Outcome]) -> Outcome:
    try:
        return _attempt(visit, act)
    except Wait:
        if visit.run.task.committing:  # The next look tells whether the merge has happened.
            with visit.run.editing() as task:
                transition.call_off_commit(task)
        raise


def _attempt(visit: Visit, act: Callable[[Step], Outcome]) -> Outcome:
    """An outage or a rate limit is waited out, and a person is told only of one that lasts."""
    clean = {SEEN: "", FAILURES: 0}
    try:
        outcome = act(Step(visit))
    except (Hold, Wait) as held:
        held.patch = {**clean, **held.patch}
        raise
    except Unavailable as error:
        failures = visit.context.get(FAILURES, 0) + (not error.wait)
        wait = max(error.wait, min(7.5 * 2 ** min(failures, 10), LONGEST_RETRY))
        reason, patch = f"{error} Fusion keeps trying.", {**clean, FAILURES: failures}
        if failures > QUIET_FAILURES:
            raise Hold(Ask.ERROR, reason, patch=patch, recheck_in=wait) from None
        raise Wait(reason, wait, patch=patch) from None
    except (ForgeError, NotConnected) as error:
        record = PullRequest.with_id(visit.run.task.id) if isinstance(error, Forbidden) else None
        seen = (record and record.digest) or REFUSED  # With REFUSED, every poll that succeeds would try it again.
        raise Hold(Ask.ERROR, str(error), patch={**clean, SEEN: seen}) from None
    return replace(outcome, patch={**clean, **outcome.patch})
