"""Merging the approved head, and bringing the result home."""

from fusion.forges import responding
from fusion.forges.client import Refused
from fusion.forges.connections import SEEN
from fusion.forges.models import PullRequest
from fusion.forges.pulls import Report
from fusion.forges.steps import Step
from fusion.harness.failures import Postponed
from fusion.pipeline import clean_checkout, commit_message, merge_queue
from fusion.pipeline.merge_queue import Layer
from fusion.pipeline.nodes.landing import outcome_of
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Missed
from fusion.tasks import transition
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait

AFTER_A_REFUSAL = 300.0


def merge(step: Step) -> Outcome:
    """The head stays as it was approved. If the target has moved on, what the two make together is tested here."""
    run = step.run
    if isinstance(ready := _ready(step), Outcome):
        return ready
    step.remote.catch_up()
    layer = merge_queue.layer(run, run.task, run.target_tip)
    if not isinstance(layer, Layer):
        return responding.outdated(f"It no longer fits on {run.settings.target_branch}.")
    green = merge_queue.green_part(run, [layer]) if run.settings.test_command else [layer]
    if isinstance(green, Missed):
        return outcome_of(step.visit, green)
    if not isinstance(green, list):
        return responding.outdated(f"Combined with {run.settings.target_branch}, it fails the tests.")
    if isinstance(ready := _ready(step), Outcome):  # Much may have happened during the tests.
        return ready
    if step.remote.target_tip() != run.target_tip:
        return outcome_of(step.visit, Missed.TARGET_MOVED)
    return _merge(step, *ready, layer)


def _ready(step: Step) -> Outcome | tuple[PullRequest, Report]:
    if not (seen := step.look()):
        return responding.outdated("")
    record, report = seen
    if report.pull.commit:
        return _bring_home(step, record, report.pull.commit)
    if step.run.task.committing:  # The server died before the forge had merged it. It queues like any other.
        with step.run.editing() as task:
            transition.call_off_commit(task)
        raise Postponed(0)
    if detour := responding.detour_of(step, record, report):
        return detour
    if responding.news(step, record, report) != ([], []) or responding.wait_of(step, record, report):
        return Outcome(False, value="not-ready")
    return seen


def _merge(step: Step, record: PullRequest, report: Report, layer: Layer) -> Outcome:
    run, number = step.run, report.pull.number
    with run.editing() as task:
        transition.begin_commit(task, layer.commit)
    try:
        step.forge.merge(number, record.pushed, commit_message.final(run.task))
    except Refused as error:
        if error.answer == 409:
            return Outcome(False, f"{record.branch} moved just before the merge.", value="not-ready")
        reason = f"{record.title.capitalize()} could not be merged. {error}"
        raise Hold(Ask.DECISION, reason, patch={SEEN: report.digest}, recheck_in=AFTER_A_REFUSAL) from None
    if not (pull := step.forge.pull(number)).commit:
        raise Wait(f"{step.forge.name} is merging {record.title}.", 10)
    return _bring_home(step, step.note(Report(pull)), pull.commit)


def _bring_home(step: Step, record: PullRequest, commit: str) -> Outcome:
    run, branch, name = step.run, step.run.settings.target_branch, record.title.capitalize()
    if not run.repository.contains(branch, commit):
        if run.task.candidate != commit:
            with run.editing() as task:  # Should the user pull it first, that is then known for its landing.
                transition.begin_commit(task, commit)
        step.remote.catch_up(f"{name} is merged, but ")
        if not run.repository.contains(branch, commit):
            reason = f"{name} is merged as {commit[:7]}, which {step.remote.name}/{branch} does not have."
            raise Hold(Ask.DECISION, reason, recheck_in=AFTER_A_REFUSAL)
    if run.settings.test_command and not _has_passed(run, commit):
        step.visit.do.flag(f"What {step.forge.name} merged is not a tree that the tests have passed here.")
    return Outcome(True, f"Landed on {branch} as {commit[:7]}, by {record.title}.", landed=commit)


def _has_passed(run: Run, commit: str) -> bool:
    """It may have been merged by hand, and no forge can be told to merge only onto one commit of the target."""
    (tree,) = run.repository.trees(commit)
    tested = clean_checkout.known(run, tree, 0)
    return bool(tested and tested.passed)
