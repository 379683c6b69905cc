"""Reading how a pull request stands, and keeping that for its card."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from fusion.errors import NotFound
from fusion.forges import wording
from fusion.forges.client import Refused
from fusion.forges.forge import Check, Forge, Pull, Remark, Result, Review, State
from fusion.forges.models import PullRequest
from fusion.store.changes import Change, announce
from fusion.tasks import board
from fusion.tasks.models import Task
from fusion.text import one_line


@dataclass(frozen=True)
class Report:
    """Its reviews and remarks are only those of people who can write to the repository."""

    pull: Pull
    checks: list[Check] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    unheard: int = 0

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.pull, self.checks, self.reviews, self.remarks)).encode()).hexdigest()[:16]

    def having(self, *results: Result) -> list[Check]:
        return [each for each in self.checks if each.result in results]


@dataclass(frozen=True)
class Badge:
    """What a card shows."""

    label: str
    url: str
    state: str
    checks: str  # The result that matters most, if there are checks.
    review: str  # "approved", "changes" or nothing.


def of(task: Task) -> PullRequest | None:
    """Once it has a number."""
    found = PullRequest.with_id(task.id)
    return found if found and found.number else None


def is_expected(task: Task) -> bool:
    return task.can_land and any(node.kind == "pr-create" for node in task.graph.nodes)


def required(task: Task) -> PullRequest:
    if found := of(task):
        return found
    raise NotFound(f"{task.id} has no pull request.", "NO_PULL_REQUEST")


def open_ones(project_id: int) -> list[PullRequest]:
    found = PullRequest.select().where(PullRequest.project_id == project_id, PullRequest.state == State.OPEN)
    return sorted(found, key=lambda each: each.number or 0)


def headlines(records: list[PullRequest]) -> dict[str, str]:
    found = Task.select(*board.NAME_FIELDS).where(Task.id << [each.task_id for each in records])
    return {each.id: each.headline for each in found}


def badges(task_ids: Iterable[str]) -> dict[str, Badge]:
    found = PullRequest.select().where(PullRequest.task << list(task_ids), PullRequest.number.is_null(False))
    return {each.task_id: badge(each) for each in found}


def badge(record: PullRequest) -> Badge:
    results = {each["result"] for each in record.checks}
    worst = next(
        (each for each in (Result.FAILED, Result.STOPPED, Result.RUNNING, Result.PASSED) if each in results), ""
    )
    verdicts = {each["verdict"] for each in record.reviews}
    review = next((each for each in ("changes", "approved") if each in verdicts), "")
    return Badge(f"{record.kind.sign}{record.number}", record.url, record.state, worst, review)


def read(forge: Forge, number: int) -> Report:
    @cache
    def can_write(author: str) -> bool:
        try:
            return forge.can_write(author)
        except Refused as error:
            if error.answer != 404:
                raise
            return False

    if (pull := forge.pull(number)).state is not State.OPEN:
        return Report(pull)
    reviews, remarks = forge.discussion(pull)
    remarks = [each for each in remarks if each.text.strip() and not wording.is_ours(each.text)]
    heard = [each for each in remarks if can_write(each.author)]
    counted = [each for each in reviews if can_write(each.author)]
    return Report(pull, forge.checks(pull), counted, heard, len(remarks) - len(heard))


def store(task_id: str, report: Report) -> PullRequest:
    """One that has ended keeps its last checks and reviews. The caller holds the transaction."""
    record, pull = PullRequest.get_by_id(task_id), report.pull
    if (record.digest, record.unheard) == (report.digest, report.unheard):
        return record
    record.number, record.url, record.digest = pull.number, wording.link(pull.url), report.digest
    if (record.state, pull.state) != (State.WITHDRAWN, State.CLOSED):
        record.state = pull.state
    if pull.state is State.OPEN:
        record.unheard = report.unheard
        record.checks = [
            {"name": one_line(each.name), "result": each.result, "url": wording.link(each.url)}
            for each in report.checks
        ]
        record.reviews = [{"author": each.author, "verdict": _verdict(each, pull)} for each in report.reviews]
    record.save()
    announce(Change(record.project_id, task_id))
    return record


def _verdict(review: Review, pull: Pull) -> str:
    return "changes" if not review.approves else "approved" if review.commit == pull.head else "outdated"
