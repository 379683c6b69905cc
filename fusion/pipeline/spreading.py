"""Landing in a workspace: what has passed the tests as a whole becomes one commit in each repository that it touches.

Git cannot move two repositories at once. So each commit is stored as a share before any target moves, a landing first
looks for the shares that it already has, and a repository that has the task's commit is closed to the task for good.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from fusion.pipeline import commit_message
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Landed
from fusion.repo import diffs, discovery, target, trees, umbrella
from fusion.repo.repository import MemberRepository
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import shares
from fusion.tasks.models import Task
from fusion.tasks.shares import Share
from fusion.text import listed
from fusion.workflow.outcomes import Ask, Hold


@dataclass(frozen=True)
class Move:
    member: MemberRepository
    old: str
    shares: list[Share]  # One for each task of the batch, the lowest first.


def touched(run: Run, base: str, head: str) -> list[MemberRepository]:
    if not (members := run.repository.members):
        return []
    changed = trees.changed(run.repository.git, base, head, [each.path for each in members])
    return [each for each in members if each.path in changed]


def misplaced(run: Run) -> str | None:
    """What to tell the executor, if some of the work cannot land where it is."""
    if not run.project.is_workspace or run.task.commit:
        return None
    base, members = run.branch.base(run.head), [each.path for each in run.project.members]
    paths = _paths(run, base, run.head)
    if loose := [path for path in paths if not path.startswith(tuple(f"{each}/" for each in members))]:
        return f"No repository holds {listed(loose)}. Delete that, or move it into one of {listed(members, 50)}."
    if closed := list(trees.changed(run.repository.git, base, run.head, shares.landed_in(run.task))):
        undo = f"Undo what `git diff {base[:12]}` shows there, and file a follow-up task if it is needed."
        return f"This task has already landed in {listed(closed)}, and lands only once in each repository. {undo}"
    return None


def may_join(run: Run, task: Task, bottom: str, base: str, head: str) -> bool:
    """Of the change from `base` to `head`. A batch stays in one repository, so that it lands whole or not at all."""
    if not run.project.is_workspace:
        return True
    first, *others = touched(run, run.target_tip, bottom)
    if others or [each.path for each in touched(run, base, head)] != [first.path] or shares.landed_in(task):
        return False
    return all(path.startswith(first.prefix) for path in _paths(run, base, head))


def resume(run: Run) -> Landed | None:
    """Finish a landing of which every share turns out to be there."""
    found = _look(run)
    return finish(run) if found and all(each.landed for each in found) else None


def not_taken_in(run: Run) -> list[str]:
    """The repositories where it has landed, if its branch still has that work as a change of its own."""
    landed = [] if run.task.commit else [each for each in _look(run) if each.landed]
    for each in (each for each in landed if not each.shown_in):
        each.shown_in = run.repository.tip(umbrella.BRANCH)
        with run.attempt.transaction():
            each.save()
    return [each.repository for each in landed if not run.repository.is_ancestor(each.shown_in or "", run.head)]


def split(run: Run, stack: Sequence[tuple[Task, str]]) -> list[Move]:
    """Make the commits for a stack of tasks and their trees. No target moves yet."""
    if not run.project.is_workspace:
        return []
    git, moves = run.repository.git, []
    for member in touched(run, run.target_tip, stack[-1][1]) or touched(run, run.target_tip, stack[0][1]):
        old = parent = member.tip(member.target)
        before = trees.subtrees(git, run.target_tip, [member.path])[member.path]
        if member.trees(old) != [before]:
            raise target.TargetMoved
        made = []
        for task, tree in stack:
            after = trees.subtrees(git, tree, [member.path])[member.path]
            parent = _commit(run, member, task, parent, before, after)
            where = {"repository": member.path, "branch": member.target}
            made.append(Share(task=task.id, commit=parent, before=before, after=after, **where))
            before = after
        moves.append(Move(member, old, made))
    if run.repository.tip(umbrella.BRANCH) != run.target_tip:  # Even one that it does not touch was part of the test.
        raise target.TargetMoved
    return moves


def store(moves: Sequence[Move]) -> None:
    """In the transaction that begins the landing."""
    made = [each for move in moves for each in move.shares]
    if made:
        Share.delete().where(Share.task.in_([each.task_id for each in made]), ~Share.landed).execute()
    for each in made:
        each.save()


def carry_out(run: Run, moves: Sequence[Move]) -> None:
    for move in moves:
        try:
            target.fast_forward(move.member, move.member.target, move.old, move.shares[-1].commit)
        except target.CheckoutInTheWay as error:
            why = str(error) if error.files else f"In {move.member.path}: {error}"  # Files come with their checkout.
            words = f"{shares.progress(run.task)} {why}".strip()
            raise target.CheckoutInTheWay(words, [move.member.prefix + name for name in error.files]) from None
        _note_landed(run, move.shares)


def finish(run: Run) -> Landed:
    """The task's commit is the umbrella's, which holds all its shares as one change, to be read or reverted."""
    with run.attempt.transaction():
        Share.delete().where(Share.task == run.task, ~Share.landed).execute()
    changes = {each.repository: (each.before, each.after) for each in shares.of(run.task)}
    return Landed(umbrella.record(run.repository, changes, commit_message.draft(run.task)), shares.progress(run.task))


def _look(run: Run) -> list[Share]:
    """The task's shares, with any noted that landed as the server died."""
    found = shares.of(run.task)
    if waiting := [each for each in found if not each.landed]:
        with target.moving(run.repository):
            arrived = shares.arrived(run.repository, waiting)
        _note_landed(run, arrived)
    return found


def _note_landed(run: Run, landed: Sequence[Share]) -> None:
    """It is a fact, so it is stored even by an attempt that no longer counts."""
    with transaction():
        for each in landed:
            each.landed = True
            each.save()
            text = f"{each.branch} of {each.repository} has its commit, {each.commit[:7]}."
            events.record(
                "task:share", text, run.project.id, each.task_id, repository=each.repository, commit=each.commit
            )


def _commit(run: Run, member: MemberRepository, task: Task, parent: str, before: str, after: str) -> str:
    """The last one is used again if it fits, so that a card which keeps looking again signs nothing new."""
    message = commit_message.final(task, member.path)
    if earlier := Share.get_or_none(Share.task == task, Share.repository == member.path):
        if earlier.landed:  # The merge has followed a file that was moved there.
            raise Hold(Ask.DECISION, f"The rest would change {member.path} again, where it has landed already.")
        if member.is_made_of(earlier.commit, after, [parent], message):
            return str(earlier.commit)
    trees.carry(run.repository.git, member.git, after, before)
    if filters := discovery.filters_in_use(member.git, after):
        problem = f"{member.path} now uses the git filter {listed(filters)}, and a workspace runs none."
        raise Hold(Ask.DECISION, f"{problem} Its files would land unfiltered, so it cannot land from here.")
    return member.commit(after, [parent], message, sign=member.config.signs_commits)


def _paths(run: Run, base: str, head: str) -> list[str]:
    files = diffs.changed_files(run.repository.git, base, head)
    return list(dict.fromkeys(path for file in files for path in (file.old_path, file.path)))
