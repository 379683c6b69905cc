"""Deciding what an open pull request needs next: an update, a revision, more time, or its merge."""

import time
from contextlib import suppress

from fusion.forges import approval
from fusion.forges.client import Refused
from fusion.forges.connections import SEEN
from fusion.forges.forge import Check, Remark, Result, State
from fusion.forges.models import PullRequest
from fusion.forges.pulls import Report
from fusion.forges.steps import Step
from fusion.pipeline import merge_queue, workspace
from fusion.pipeline.nodes.landing import outcome_of
from fusion.pipeline.visit import Missed
from fusion.tasks import authoring
from fusion.text import clipped, counted, listed, one_line, printable
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait

HEARD = "forge_heard"  # The keys of the remarks and failed checks that have been made revisions.
ANSWERING = "forge_answering"  # The visit that asked for the revision which is under way.
CRITICISED = "forge_criticised"  # The head that it was asked of.
CLOSED = "forge_closed"  # The number of a pull request that the user knows to be closed.

FOR_CHECKS_TO_START = 30.0
AT_THE_LATEST = 3600.0
MOST_REMARKS = 50
LONGEST_REMARK = 4000
MOST_LOGS = 5
LOG_END = 6000


def respond(step: Step) -> Outcome:
    if not (seen := step.look()):
        return outdated("")
    record, report = seen
    if report.pull.state is State.MERGED:
        return Outcome(True)
    if detour := detour_of(step, record, report) or _revision(step, record, *news(step, record, report)):
        return detour
    if held := wait_of(step, record, report):
        raise held
    return Outcome(True, f"{record.title.capitalize()} is approved at {record.pushed[:7]}.")


def detour_of(step: Step, record: PullRequest, report: Report) -> Outcome | None:
    """What must be done before its head may be judged. Git is asked too, since a forge's API lags behind a push."""
    run, pull, name = step.run, report.pull, record.title.capitalize()
    if pull.state is State.CLOSED:
        return outdated("") if record.state == State.WITHDRAWN else closed(record)
    if pull.head != record.pushed and step.remote.tip(record.branch) != record.pushed:
        return outdated(f"Someone else has pushed to {record.branch}.")
    if workspace.latest(run) != record.pushed:
        return outdated(f"The work has changed since {record.title} was updated.")
    if authoring.has_unread_comment(run.task):
        return outcome_of(step.visit, Missed.NEW_MESSAGE)
    if pull.is_stale and not run.repository.is_ancestor(step.remote.target_tip(), record.pushed):
        return outdated(f"{name} has to be brought up to date with {pull.base}.")
    return None


def news(step: Step, record: PullRequest, report: Report) -> tuple[list[Remark], list[Check]]:
    """What calls for a revision. Failed checks wait for the others to end, so that one round deals with them all."""
    heard = set(step.run.task.context.get(HEARD, ()))
    remarks = [each for each in report.remarks if each.key not in heard][:MOST_REMARKS]
    failed = [each for each in report.having(Result.FAILED) if each.key not in heard]
    is_due = report.pull.head == record.pushed and (remarks or not report.having(Result.RUNNING))
    return (remarks, failed) if is_due else ([], [])


def _revision(step: Step, record: PullRequest, remarks: list[Remark], failed: list[Check]) -> Outcome | None:
    if not remarks and not failed:
        return None
    logs = [(one_line(each.name), _log(step, each) if place < MOST_LOGS else "") for place, each in enumerate(failed)]
    feedback = step.visit.do.feedback("pull_request", remarks=[_remark(each) for each in remarks], logs=logs)
    keys = [*step.run.task.context.get(HEARD, ()), *(each.key for each in remarks), *(each.key for each in failed)]
    authors = listed(sorted({each.author for each in remarks}))
    parts = [f"has {counted(len(remarks), 'new comment')} from {authors}"] if remarks else []
    parts += [f"failed {listed([name for name, _ in logs], 3)}"] if failed else []
    patch = {"feedback": feedback, HEARD: keys, ANSWERING: step.run.task.visit, CRITICISED: record.pushed}
    return Outcome(False, f"{record.title.capitalize()} {' and '.join(parts)}.", patch=patch)


def wait_of(step: Step, record: PullRequest, report: Report) -> Hold | Wait | None:
    run, pull = step.run, report.pull

    def hold(ask: Ask | None, reason: str, seconds: float = AT_THE_LATEST) -> Hold | Wait:
        text, patch = f"{record.title.capitalize()} {reason}", {SEEN: report.digest}
        return Hold(ask, text, patch=patch) if ask else Wait(text, seconds, patch=patch)

    if pull.base != run.settings.target_branch:
        return hold(Ask.DECISION, f"is aimed at {one_line(pull.base)}, and the target is {run.settings.target_branch}.")
    if pull.head != record.pushed:
        return hold(None, f"does not show its new head on {step.forge.name} yet.", 30)
    asked, checks_suffice = bool(run.task.context.get("asked_to_land")), run.settings.pull_request_approval == "checks"
    wait = approval.obstacle(report, asked=asked, checks_suffice=checks_suffice)
    early = record.pushed_at + FOR_CHECKS_TO_START - time.time()
    if early > 0 and (not wait or (checks_suffice and not report.checks)):
        return hold(None, "waits a moment for its checks to start.", early)
    if reason := merge_queue.needs_a_person(run, run.task):
        return hold(Ask.MERGE, f"is open. {reason}")
    return hold(Ask.MERGE if wait.needs_a_person else None, wait.reason) if wait else None


def outdated(note: str) -> Outcome:
    return Outcome(False, note, value="outdated")


def closed(record: PullRequest) -> Outcome:
    note = (
        f"{record.title.capitalize()} was closed without being merged. Try again to reopen it, or mark the task done."
    )
    return Outcome(False, note, value="closed", patch={CLOSED: record.number})


def _remark(remark: Remark) -> tuple[str, str, str]:
    spot = one_line(remark.path, 500) + (f":{remark.line}" if remark.line else "")
    return remark.author, spot, clipped(printable(remark.text).strip(), LONGEST_REMARK)


def _log(step: Step, check: Check) -> str:
    log = ""
    with suppress(Refused):  # It may have expired, or the token may not be allowed to read it.
        log = step.forge.log(check.job) if check.job else ""
    return f"{clipped(printable(check.summary), LONGEST_REMARK)}\n{printable(log).rstrip()[-LOG_END:]}".strip()
