"""Landing: put the task on the target's tip, with others that are ready; test that tree; move the target."""

import time
from dataclasses import replace

from fusion.harness.failures import Postponed
from fusion.pipeline import hooking, merge_queue, spreading, workspace
from fusion.pipeline.merge_queue import Layer
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Conflicted, Landed, Misplaced, Missed, Rejected, Tested
from fusion.repo import diffs, sharing, target
from fusion.repo.git import GitError
from fusion.tasks import authoring, changes, shares, transition
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Ask, Hold

SLOWEST_RECHECK = 15.0


def land(run: Run) -> Landed | Conflicted | Misplaced | Rejected | Tested | Missed:
    if landed := spreading.resume(run):
        return landed
    if _has_arrived(run):
        return Landed(run.task.candidate or "")  # With another task's batch, or as the server died.
    if run.repository.is_shared:
        look = sharing.fence_off if run.task.committing else sharing.look
        run.seen = look(run.repository, run.settings.target_branch)
        run.target_tip = run.seen.tip
        if _has_arrived(run):
            return Landed(run.task.candidate or "")
    if run.task.committing:
        _call_off(run, [run.task.id])
        raise Postponed(0)  # It was admitted only to record a landing. To make one, it queues like any other.
    workspace.latest(run)
    if authoring.has_unread_comment(run.task):
        return Missed.NEW_MESSAGE
    if reason := merge_queue.needs_a_person(run, run.task):
        raise Hold(Ask.MERGE, reason)
    if problem := spreading.misplaced(run):
        return Misplaced(problem, run.repository.trees(run.head)[0])
    if rejection := hooking.satisfy(run):
        return Rejected(rejection)

    match merge_queue.layer(run, run.task, run.target_tip):
        case Layer() as bottom:
            return _land_with_others(run, bottom)
        case Conflicted() as found:
            merge = workspace.take_in(run)  # The same merge from the task's side.
            return replace(found, report=merge.report or found.report, tree=merge.tree)
        case _ if shares.landed_in(run.task):  # The rest has been dropped, or merged by hand.
            return spreading.finish(run)
        case _:
            is_there = run.task.merges or changes.is_in(run.repository, run.target_tip, run.task)
            return Missed.ALREADY_THERE if is_there else Missed.NOTHING_TO_LAND


def _has_arrived(run: Run) -> bool:
    if not run.task.candidate:
        return False
    with target.moving(run.repository):
        return run.repository.contains(run.settings.target_branch, run.task.candidate)


def _land_with_others(run: Run, bottom: Layer) -> Landed | Tested | Missed:
    left_out: set[str] = set()
    alone = not run.settings.test_command or run.task.ask == Ask.CHECKOUT
    while True:  # Each round leaves out at least one more task.
        layers = [bottom] if alone else merge_queue.stack(run, bottom, left_out)
        green = merge_queue.green_part(run, layers) if run.settings.test_command else layers
        if isinstance(green, Missed):
            return green
        if isinstance(green, Tested):
            workspace.take_in(run)  # Let the executor see what the landing saw.
            return green
        green = _signed(run, green)
        try:
            if not (unable := _move_target(run, green)):
                return spreading.finish(run) if run.project.is_workspace else Landed(green[0].commit)
        except target.TargetMoved:
            return Missed.TARGET_MOVED
        if run.task.id in unable:
            return Missed.NEW_MESSAGE
        left_out |= unable


def _move_target(run: Run, layers: list[Layer]) -> set[str]:
    """Returns the tasks that turned out unable to land, in which case the target has not moved."""
    moves = spreading.split(run, [(each.task, each.tree) for each in layers])
    with run.attempt.transaction():
        tasks = [Task.get_by_id(each.task.id) for each in layers]
        if stopped := {now.id for now, was in zip(tasks, layers, strict=True) if _has_left(run, now, was.task)}:
            return stopped
        for task, each in zip(tasks, layers, strict=True):
            transition.begin_commit(task, each.commit)
        spreading.store(moves)
    try:
        if run.project.is_workspace:
            spreading.carry_out(run, moves)
        elif run.seen:
            _push(run, run.seen, layers)
        else:
            target.fast_forward(run.repository, run.settings.target_branch, run.target_tip, layers[-1].commit)
    except (target.TargetMoved, target.CheckoutInTheWay) as error:
        _call_off(run, [task.id for task in tasks])
        if isinstance(error, target.TargetMoved):
            raise
        blocked = {each.task.id for each in layers if _touches(run, each, error.files)}
        if blocked and run.task.id not in blocked:
            return blocked
        waited = time.time() - run.task.arrived_at
        reason = f"{error} It lands by itself once that is clear."
        raise Hold(Ask.CHECKOUT, reason, recheck_in=min(max(waited / 10, 0.5), SLOWEST_RECHECK)) from None
    return set()


def _push(run: Run, seen: sharing.Seen, layers: list[Layer]) -> None:
    try:
        sharing.move(run.repository, run.settings.target_branch, seen, layers[-1].commit)
    except GitError as error:
        if not isinstance(error, sharing.Unreachable):  # It was refused, so the others need not wait for this one.
            _call_off(run, [each.task.id for each in layers])
        raise


def _has_left(run: Run, now: Task, was: Task) -> bool:
    is_queued = now.id == run.task.id or (now.visit == was.visit and transition.is_due(now))
    return not is_queued or authoring.has_unread_comment(now)


def _touches(run: Run, layer: Layer, files: list[str]) -> bool:
    changed = diffs.changed_files(run.repository.git, layer.parents[0], layer.commit)
    return any(path in files for file in changed for path in (file.old_path, file.path))


def _call_off(run: Run, task_ids: list[str]) -> None:
    with run.attempt.transaction():
        for task_id in task_ids:
            transition.call_off_commit(Task.get_by_id(task_id))


def _signed(run: Run, layers: list[Layer]) -> list[Layer]:
    """The same trees."""
    if not run.repository.config.signs_commits:
        return layers
    signed: list[Layer] = []
    for each in layers:
        parents = [signed[-1].commit if signed else run.target_tip, *each.parents[1:]]
        commit = merge_queue.commit(run, each.task, each.tree, parents, sign=True)
        signed.append(replace(each, parents=parents, commit=commit))
    return signed
