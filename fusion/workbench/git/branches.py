"""The repository's branches and worktrees."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fusion.errors import BadInput, NotFound, WrongState
from fusion.inputs import Input, Words
from fusion.repo.git import Git
from fusion.repo.repository import LocalRepository
from fusion.store import events, settings
from fusion.store.events import Area
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import one_line
from fusion.workbench import spots
from fusion.workbench.git import turns
from fusion.workbench.spots import Spot

_FIELDS = ("refname:lstrip=2", "objectname", "committerdate:unix", "upstream:short", "upstream:track,nobracket")
_FORMAT = "--format=" + "".join(f"%({name})%00" for name in (*_FIELDS, "subject", "HEAD", "worktreepath"))


class Named(Input):
    name: Words


class NewBranch(Named):
    start: str = ""


@dataclass(frozen=True)
class Branch:
    name: str
    commit: str
    at: int
    upstream: str
    against_upstream: str  # Git's words, such as "ahead 1, behind 2".
    subject: str
    is_current: bool
    is_checked_out: bool
    is_target: bool
    is_tasks: bool
    ahead: int  # Of the target.
    behind: int

    @property
    def can_be_deleted(self) -> bool:
        return not (self.ahead or self.is_checked_out or self.is_target or self.is_tasks)


@dataclass(frozen=True)
class Checkout:
    path: str
    branch: str | None
    commit: str
    is_missing: bool
    task: Task | None


def listing(project: Project, start: int, most: int) -> list[Branch]:
    """The checkout's own first, then the most recently changed."""
    return _branches(project, "refs/heads/", slice(start, start + most))


def current(project: Project) -> str | None:
    """None on a detached HEAD."""
    return (
        LocalRepository(project).git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/") or None
    )


def standing(project: Project) -> tuple[str, ...]:
    """The checkout's branch, its upstream, and how they differ. Empty on a detached HEAD."""
    if not (name := current(project)):
        return ()
    fields = "--format=%(upstream:short)%00%(upstream:track,nobracket)"
    upstream, _, track = LocalRepository(project).git("for-each-ref", fields, f"refs/heads/{name}").text.partition("\0")
    return name, upstream, track


def find(project: Project, name: str) -> Branch:
    found = _branches(project, f"refs/heads/{_checked(project, name)}", slice(1))
    if not found or found[0].name != name:
        raise NotFound(f"There is no branch {one_line(name)}.", "BRANCH_NOT_FOUND")
    return found[0]


def create(spot: Spot, new: NewBranch) -> Branch:
    with turns.taking(spot) as repository, repository.lock:
        name, start = _not_a_tasks(_checked(spot.project, new.name.strip())), new.start.strip() or "HEAD"
        if start.startswith("-") or not start.isprintable() or not repository.resolve(start):
            raise NotFound(f"There is no branch or commit {one_line(start)} to start from.", "COMMIT_NOT_FOUND")
        repository.git("branch", "--", name, start)
    return find(spot.project, name)


def switch(spot: Spot, name: str) -> None:
    """Git carries uncommitted changes along, and refuses if it would overwrite one."""
    with turns.taking(spot) as repository, repository.lock:
        find(spot.project, _not_a_tasks(name))
        if not current(spot.project) and (head := repository.resolve("HEAD")):
            repository.keep("detached", head)
        repository.git("switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--", name)
        events.audit(Area.GIT, "switch", f"Switched to {name}", folder=str(spot.folder))


def delete(spot: Spot, name: str) -> Branch:
    with turns.taking(spot) as repository, repository.lock:
        branch = find(spot.project, _not_a_tasks(name))
        if not branch.can_be_deleted:
            reason = "has commits that the target branch lacks" if branch.ahead else "is checked out, or is the target"
            raise WrongState(f"{name} {reason}, so it is not deleted.", "BRANCH_NEEDED")
        repository.keep("branches", branch.commit)
        repository.git("branch", "--delete", "--force", "--", name)  # Git would ask whether HEAD has it.
    return branch


def checkouts(project: Project) -> list[Checkout]:
    repository = LocalRepository(project)
    with repository.lock:
        records = repository.git("worktree", "list", "--porcelain", "-z").text.split("\0\0")[:-1]
    tasks = {str(project.folder / "worktrees" / task.id.lower()): task for task in spots.with_worktrees(project)}
    found = []
    for record in records:
        facts = dict(line.partition(" ")[::2] for line in record.split("\0"))
        path, branch = facts["worktree"], facts.get("branch", "").removeprefix("refs/heads/")
        found.append(Checkout(path, branch or None, facts.get("HEAD", ""), "prunable" in facts, tasks.get(path)))
    return found


def _branches(project: Project, pattern: str, page: slice) -> list[Branch]:
    repository, target = LocalRepository(project), settings.of(project).target_branch
    with repository.lock:
        listed = repository.git("for-each-ref", "--sort=-committerdate", "--sort=-HEAD", _FORMAT, pattern)
    rows, tip = [row.split("\0") for row in f"{listed.text}\n".split("\0\n")[:-1]], repository.tip(target)
    return [
        Branch(
            *(name, commit, int(at or 0), upstream, track, subject, head == "*", bool(checkout)),
            *(name == target, _is_a_tasks(name), *_apart(repository.git.folder, commit, tip)),
        )
        for name, commit, at, upstream, track, subject, head, checkout in rows[page]
    ]


@lru_cache(512)
def _apart(folder: Path, commit: str, tip: str) -> tuple[int, int]:
    ahead, behind = Git(folder)("rev-list", "--left-right", "--count", f"{commit}...{tip}").text.split()
    return int(ahead), int(behind)


def _checked(project: Project, name: str) -> str:
    is_plain = name.isprintable() and len(name) <= 200 and not name.startswith("-") and name not in ("HEAD", "@")
    if not is_plain or LocalRepository(project).git.attempt("check-ref-format", f"refs/heads/{name}").status:
        raise BadInput(f"Git does not allow {one_line(name)} as a branch's name.", "BAD_BRANCH_NAME")
    return name


def _is_a_tasks(name: str) -> bool:
    return name.lower().partition("/")[0] == "fusion"


def _not_a_tasks(name: str) -> str:
    if _is_a_tasks(name):
        raise WrongState("Branches under fusion/ belong to tasks, and Fusion looks after them.", "TASK_BRANCH")
    return name
