"""Putting tested work on the forge.

Each push adds one commit to what the branch has there, whoever put that there, so no push needs force. The task's own
branch then moves to that commit. Its checkpoints stay behind, under refs/fusion/.
"""

import time
from contextlib import suppress
from dataclasses import replace
from secrets import token_hex

from fusion.forges import closing, responding, wording
from fusion.forges.client import Refused
from fusion.forges.forge import State
from fusion.forges.models import PullRequest
from fusion.forges.pulls import Report
from fusion.forges.responding import ANSWERING, CLOSED, CRITICISED
from fusion.forges.steps import Step
from fusion.harness.failures import Postponed
from fusion.pipeline import commit_message, hooking, merge_queue, workspace
from fusion.pipeline.merge_queue import Layer
from fusion.pipeline.nodes.landing import outcome_of
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Conflicted, Missed, Rejected, Tested
from fusion.store import events
from fusion.tasks import changes
from fusion.text import one_line
from fusion.workflow.outcomes import Outcome


def publish(step: Step) -> Outcome:
    run, record = step.run, step.record or _begin(step)
    if record.number and (ended := _ended(step, record)):
        return ended
    theirs, answering = step.remote.tip(record.branch), run.task.context.get(ANSWERING)
    # An answer that changes nothing leaves the head, and so its approval, as it is.
    is_there = answering and workspace.latest(run) == record.pushed == theirs
    if not is_there and (failed := _push(step, record, theirs)):
        return failed
    was_open = bool(record.number)
    is_unchanged = was_open and answering and record.pushed == run.task.context[CRITICISED]
    if not was_open:
        record = _open(step, record)
    elif answering:
        assert record.number
        opening = "Nothing was changed." if is_unchanged else f"Revised in {record.pushed}."
        said = f"{opening}\n\n{run.task.context.get('summary', '')}"
        wording.say_once(step.forge, record.number, f"revised {run.task.id} {answering}", said)
    verb = "Answered" if is_unchanged else "Updated" if was_open else "Opened"
    patch = {ANSWERING: None, CLOSED: None}
    return Outcome(True, f"{verb} {record.title}, at {record.pushed[:7]}.", patch=patch)


def _begin(step: Step) -> PullRequest:
    """Another board may use the same task ids, so a branch that is already there is not ours."""
    run, connection = step.run, step.connection
    branch = run.branch.name + (f"-{token_hex(3)}" if step.remote.tip(run.branch.name) else "")
    where = {"provider": connection.provider, "place": connection.place, "branch": branch}
    with run.attempt.transaction():
        PullRequest.delete().where(PullRequest.task == run.task).execute()
        return PullRequest.create(task=run.task, project_id=run.project.id, **where)


def _ended(step: Step, record: PullRequest) -> Outcome | None:
    """One that Fusion closed, or that the user wants back, is reopened. If the forge refuses, a new one follows."""
    assert record.number
    pull = step.forge.pull(record.number)
    if pull.state is State.MERGED:
        return Outcome(True, value="merged")
    if pull.state is State.OPEN:
        return None
    if record.state != State.WITHDRAWN and step.run.task.context.get(CLOSED) != record.number:
        return responding.closed(step.note(Report(pull)))
    with suppress(Refused):
        step.forge.set_open(record.number, True)
        return None
    record.number, record.state, record.digest = None, "", ""
    with step.run.attempt.transaction():
        record.save()
    return None


def _push(step: Step, record: PullRequest, theirs: str | None) -> Outcome | None:
    """Returns why it did not, if it did not."""
    run, repository = step.run, step.run.repository
    step.remote.catch_up()
    tested = _tested(run, record, theirs)
    if not isinstance(tested, Layer):
        outcome = outcome_of(step.visit, tested)
        return replace(outcome, value="needless") if tested is Missed.ALREADY_THERE else outcome
    if step.remote.target_tip() != run.target_tip:
        return outcome_of(step.visit, Missed.TARGET_MOVED)
    parents = [theirs] if theirs else []
    if not theirs or not repository.is_ancestor(run.target_tip, theirs):
        parents.append(run.target_tip)
    if theirs and parents == [theirs] and repository.trees(theirs) == [tested.tree]:
        commit = theirs
    else:
        message = commit_message.final(run.task)
        commit = repository.commit(tested.tree, parents, message, sign=repository.config.signs_commits)
    _stand_on(run, commit, "Ready to push")
    with run.editing() as task:  # This also keeps a task that was stopped during the tests from pushing.
        task.context = {**task.context, "asked_to_land": False}  # That was said of another head.
    if commit != theirs and not step.remote.push(commit, record.branch):
        return Outcome(False, f"Someone pushed to {record.branch} while the tests ran.", value=Missed.TARGET_MOVED)
    record.pushed, record.pushed_at = commit, time.time()
    with run.attempt.transaction():
        record.save()
    return None


def _tested(run: Run, record: PullRequest, theirs: str | None) -> Layer | Conflicted | Rejected | Tested | Missed:
    """The work together with the target's tip and with what others have pushed."""
    head, repository = workspace.latest(run), run.repository
    added = theirs if theirs and theirs != record.pushed and not repository.is_ancestor(theirs, head) else None
    if added and head == record.pushed:  # Theirs replaces it, even if they have rewritten the branch.
        _stand_on(run, added, f"Pushed to {record.branch} by someone else")
    was_there = changes.is_in(repository, run.target_tip, run.task)
    for commit in filter(None, (run.target_tip, added)):
        if (merge := workspace.take_in(run, commit)).conflicts:
            return Conflicted(merge.conflicts, merge.report, merge.tree)
    if was_there and not added:
        return Missed.ALREADY_THERE
    if rejection := hooking.satisfy(run):
        return Rejected(rejection)
    layer = merge_queue.layer(run, run.task, run.target_tip)
    if not isinstance(layer, Layer) or not run.settings.test_command:
        return layer
    green = merge_queue.green_part(run, [layer])
    return green[0] if isinstance(green, list) else green


def _stand_on(run: Run, commit: str, label: str) -> None:
    if run.branch.save() != run.head:
        raise Postponed(0)  # A person has edited the worktree meanwhile.
    run.branch.worktree.restore_tracked(commit)
    run.note_head(commit, label, base=run.branch.base(commit))


def _open(step: Step, record: PullRequest) -> PullRequest:
    """It looks first, since the server may have died between opening one and noting its number."""
    run, forge = step.run, step.forge
    if not (pull := forge.find_pull(record.branch)):
        (tree,) = run.repository.trees(record.pushed)
        title = one_line(commit_message.final(run.task), 250)
        body = wording.description(run.task, tree, closing.issue_of(step.connection, run.task))
        pull = forge.open_pull(record.branch, run.settings.target_branch, title, body)
    with run.attempt.transaction():
        record = step.note(Report(pull))
        events.record("pull:opened", f"Its {record.title} is open.", run.project.id, run.task.id, url=record.url)
    return record
