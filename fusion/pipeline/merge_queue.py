"""Stacking the tasks that are ready, one commit each, and finding how many of them may land.

The task whose job runs is the bottom of the stack. A red stack is halved until a green one is found or only that task
is left, so a failure is only ever delivered to the task whose job found it. The others' jobs start from what is
already known about the same trees.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from fusion.pipeline import clean_checkout, commit_message, hooking, spreading, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Conflicted, Missed, Tested, why_not_automatic
from fusion.repo import diffs
from fusion.repo.branch import TaskBranch
from fusion.tasks import authoring, gate, placement
from fusion.tasks.models import Task
from fusion.text import listed

LARGEST_BATCH = 32


@dataclass(frozen=True)
class Layer:
    task: Task
    tree: str
    parents: list[str]
    commit: str  # Unsigned.


def layer(run: Run, task: Task, below: str) -> Layer | Conflicted | Missed:
    repository, head = run.repository, task.head or ""
    merge = repository.merge(below, head)
    if merge.conflicts:
        return Conflicted(merge.conflicts, merge.report, merge.tree)
    if marked := diffs.conflict_markers(repository.git, below, merge.tree, task.context.get("conflicted", ())):
        return Conflicted(marked, "Conflict markers are left in these files.", merge.tree)
    parents = [below]
    if task.merges and repository.is_ancestor(task.merges, head) and not repository.is_ancestor(task.merges, below):
        parents.append(task.merges)
    elif repository.trees(below) == [merge.tree]:
        return Missed.NOTHING_TO_LAND
    return Layer(task, merge.tree, parents, commit(run, task, merge.tree, parents))


def commit(run: Run, task: Task, tree: str, parents: list[str], *, sign: bool = False) -> str:
    """The last candidate is used again if it fits, so that a card which keeps looking again makes nothing new."""
    message = commit_message.final(task)
    if task.candidate and run.repository.is_made_of(task.candidate, tree, parents, message):
        return task.candidate
    return run.repository.commit(tree, parents, message, sign=sign)


def needs_a_person(run: Run, task: Task) -> str | None:
    if task.context.get("asked_to_land"):
        return None
    if task.node.kind == "land" and run.settings.merge_strategy != "direct" and not task.merges:
        return f"It began before you chose pull requests, so it would land directly on {run.settings.target_branch}."
    left = task.context.get("unmarked", {}).items()
    if untouched := [path for path, blob in left if diffs.blob(run.repository.git, task.head or "", path) == blob]:
        problem = (
            f"The conflict in {listed(untouched)} could not be merged line by line, and the agent left it as it was."
        )
        return f"{problem} Landing it may undo newer work on {run.settings.target_branch}, so that is your decision."
    return task.context.get("handed_over") or why_not_automatic(run.settings)


def stack(run: Run, bottom: Layer, left_out: Collection[str]) -> list[Layer]:
    """A task that does not fit, or has anything still to do, is left to find that out in its own turn."""
    layers = [bottom]
    queued = placement.for_this_node(gate.merge_queue(run.project, LARGEST_BATCH))
    others = [Task.get_by_id(each) for each in queued if each != run.task.id and each not in left_out]
    run.fetch(*others)
    for task in others:
        if task.node.kind != run.task.node.kind:  # It lands another way.
            continue
        if task.ask or task.committing or task.start_anew or not task.head or not hooking.is_satisfied(run, task):
            continue
        if needs_a_person(run, task) or authoring.has_unread_comment(task) or workspace.is_adrift(run, task):
            continue
        may_join = partial(spreading.may_join, run, task, bottom.commit)
        if not may_join(task.base or task.head, task.head):
            continue
        if not task.is_here or TaskBranch(run.project, task.id, run.settings.target_branch).is_at(task.head):
            fitted = layer(run, task, layers[-1].commit)
            if isinstance(fitted, Layer) and may_join(layers[-1].commit, fitted.commit):  # A merge follows renames.
                layers.append(fitted)
    return layers


def green_part(run: Run, layers: list[Layer]) -> list[Layer] | Tested | Missed:
    """The layers that may land, or why the bottom one may not."""
    height = len(layers)
    if failed := next((n for n, each in enumerate(layers, 1) if (was := _known(run, each)) and not was.passed), None):
        height = failed
    while True:
        top, batch = layers[height - 1], [each.task.id for each in layers[:height]]
        result = _known(run, top) or clean_checkout.test(run, top.commit, top.tree, batch)
        if result.passed:
            return layers[:height]
        target_is_red = clean_checkout.target_is_red(run, run.target_tip, afresh=result.was_setup and height == 1)
        if height == 1:
            return Missed.TARGET_IS_RED if target_is_red else result
        height = 1 if target_is_red else height // 2  # On a red target, the only question is who mends it.


def _known(run: Run, each: Layer) -> Tested | None:
    return clean_checkout.known(run, each.tree, each.task.arrived_at)
