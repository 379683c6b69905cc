"""The task's worktree through its life."""

from dataclasses import replace

from fusion.errors import FusionError
from fusion.pipeline import clean_checkout, commands, setup_inputs, spreading
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo import diffs
from fusion.repo.branch import Leftovers
from fusion.repo.repository import Merge
from fusion.sandbox.shell import require_sandbox
from fusion.store import events, identity, nodes
from fusion.tasks import authoring, dependencies, evidence
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Task


def prepare(run: Run) -> Tested | None:
    """Have the worktree set up, with everything in it committed. Returns set-up's failure if the work may be why."""
    require_sandbox(run.settings.allow_unsandboxed)
    worktree = run.branch.worktree
    open_worktree(run)
    needs = dependencies.of([run.task.id])[run.task.id]
    landed = [each.commit for each in needs if each.commit and run.repository.is_ancestor(each.commit, run.target_tip)]
    if not all(run.repository.is_ancestor(commit, run.head) for commit in landed):
        take_in(run)  # It was given the dependency after it had started.
    commands.furnish(run, worktree)
    if not run.settings.setup_command:
        return None
    if (inputs := setup_inputs.fingerprint(worktree, run.settings)) == worktree.noted("setup"):
        return None
    worktree.note("setup").unlink(missing_ok=True)
    tree, base_tree = run.repository.trees(run.head, run.branch.base(run.head))
    with run.branch.lent(Leftovers.IGNORE):
        result = commands.check(run, worktree, Purpose.SETUP, tree)
    if result.passed:
        worktree.note("setup").write_bytes(inputs)
        return None
    if tree != base_tree:
        return result
    raise commands.failed_setup(result)


def test(run: Run) -> Tested:
    result = prepare(run)
    if not result:
        with run.branch.lent(Leftovers.SET_ASIDE):
            result = commands.check(run, run.branch.worktree, Purpose.TEST, run.repository.trees(run.head)[0])
    if result.passed:
        return result
    base = run.branch.base(run.head)
    if not clean_checkout.target_is_red(run, base, afresh=result.was_setup):
        return result
    if base == run.target_tip:
        return replace(result, red_target=base)
    if run.repository.merge(run.head, run.target_tip).conflicts:
        return result
    take_in(run)  # It started from a red commit, and the target may have been mended since.
    return test(run)


def latest(run: Run) -> str:
    """The task's newest commit, with whatever a person has changed in its worktree."""
    if not run.task.head:
        raise FusionError(f"{run.task.id} has no work yet. Move it back to be built.")
    return open_worktree(run)


def readable(run: Run) -> str:
    """The commit that an agent which only reads is shown."""
    return run.task.commit or (latest(run) if run.task.head else run.target_tip)


def take_in(run: Run, commit: str | None = None) -> Merge:
    return _note_merge(run, *run.branch.take_in(commit or run.target_tip))


def is_adrift(run: Run, task: Task) -> bool:
    """Whether it began from commits that the target no longer has, or never had. Landing it would bring them along."""
    if not task.base or task.merges or task.base == run.target_tip:
        return False
    return not run.repository.is_ancestor(task.base, run.target_tip)


def set_aside(run: Run) -> dict[str, str]:
    head = run.branch.save()
    run.branch.remove()
    with run.editing() as task:
        task.head, task.base, task.flags, task.size = None, None, [], {}
        if head:
            events.record("task:saved", f"The rejected work is kept as commit {head[:12]}.", task.project_id, task.id)
    return authoring.fresh()


def put_away(run: Run) -> None:
    if run.task.head or run.branch.worktree.admin:
        head = run.branch.save()
        if not run.task.start_anew and run.task.is_here and not (run.repository.is_shared and run.task.commit):
            run.note_head(head)
        elif head and not (run.task.is_here or run.task.start_anew):
            _tell_of_strays(run, head)
        run.branch.remove()


def _tell_of_strays(run: Run, head: str) -> None:
    if head not in (each.commit for each in evidence.checkpoints(run.task)):
        where = nodes.name_of(identity.node_id())
        with run.editing() as task:
            text = f"Its worktree on {where} had changes that never went along. They are kept there as {head[:12]}."
            events.record("task:saved", text, task.project_id, task.id)


def open_worktree(run: Run) -> str:
    """Make it if need be, and commit what is in it. Returns the head."""
    if run.task.head and not run.task.start_anew and run.task.is_here:
        run.note_head(run.branch.open(run.task.head))
    else:
        commit = run.task.head or run.target_tip
        run.branch.start(commit)
        base = (run.task.base or run.branch.base(commit)) if run.task.head else commit
        with run.attempt.transaction():
            run.store_head(commit, "The start", base=base)
            with run.editing() as task:
                task.start_anew, task.base = False, base
                if task.project.is_shared:
                    _take_over(task)
    if run.task.base and is_adrift(run, run.task):
        if run.repository.is_ancestor(run.task.base, run.head):
            _note_merge(run, *run.branch.replay(run.task.base, run.target_tip))
        else:  # It has been replayed already: by a person, or just before the server died.
            base = run.branch.base(run.head)
            with run.editing() as task:
                task.base = base
    if landed := spreading.not_taken_in(run):
        _note_merge(run, *run.branch.take_in_landed(run.repository.tip(run.settings.target_branch), landed))
    return run.head


def _take_over(task: Task) -> None:
    here = identity.node_id()
    if not task.is_here:
        text = f"It goes on at {nodes.name_of(here)}, from its last checkpoint on {nodes.name_of(task.holder)}."
        events.record("task:handed-over", text, task.project_id, task.id)
    task.machines = [*(each for each in task.machines if each != here), here]


def _note_merge(run: Run, head: str, merge: Merge) -> Merge:
    """Some conflicts, as in a binary file, leave no marker. They count as open for as long as the file is untouched."""
    git = run.repository.git
    unmarked = {path: diffs.blob(git, head, path) for path in merge.conflicts if not diffs.holds(git, head, path)}
    run.publish(head)
    with run.attempt.transaction():
        run.store_head(head, f"Brought up to date with {run.settings.target_branch}", base=run.target_tip)
        with run.editing() as task:
            conflicted = sorted({*task.context.get("conflicted", []), *merge.conflicts})
            unmarked = {**task.context.get("unmarked", {}), **unmarked}
            task.context = {**task.context, "conflicted": conflicted, "unmarked": unmarked}
    return merge
