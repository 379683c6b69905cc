"""The diff of a task: its branch while it is at work, its commit once it has landed."""

from dataclasses import dataclass
from functools import cached_property

from fusion.errors import BadInput, NotFound
from fusion.repo import diffs
from fusion.repo.git import Git, Reply
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.tasks.models import Task
from fusion.text import one_line


@dataclass(frozen=True)
class Changes:
    git: Git
    base: str
    head: str

    @cached_property
    def files(self) -> list[diffs.FileChange]:
        return diffs.changed_files(self.git, self.base, self.head)

    def patch(self, path: str | None, limit: int) -> Reply:
        """Of one file, or of all."""
        paths = {name for file in self.files if file.path == path for name in (file.old_path, path)} if path else ()
        if path and not paths:
            raise NotFound(f"{one_line(path)} is not among the changed files.")
        return diffs.patch(self.git, self.base, self.head, *paths, limit=limit)


def of(task: Task) -> Changes | None:
    repository = Repository(task.project)
    if task.commit:
        return Changes(repository.git, f"{task.commit}^", task.commit)
    if not task.head:
        return None
    base = repository.fork_point(settings.of(task.project).target_branch, task.head)
    is_merged = base == task.head and not task.start_anew
    return Changes(repository.git, (is_merged and task.base) or base, task.head)


def is_in(repository: Repository, tip: str, task: Task) -> bool:
    """Whether the task has changes and `tip` has them all, however they got there."""
    if not task.head or not task.base or task.start_anew or task.merges:
        return False
    ours, base, theirs = repository.trees(task.head, task.base, tip)
    if ours == base:
        return False
    merge = repository.merge(tip, task.head)
    return merge.tree == theirs and not merge.conflicts


def whole_patch(task: Task, path: str | None, limit: int) -> bytes:
    """Refuses rather than cut it short, since a part of a patch looks like all of it."""
    if not (changes := of(task)):
        return b""
    if (patch := changes.patch(path, limit)).cut:
        raise BadInput(f"The diff is larger than {limit:,} bytes. Ask for one path, or use git.", "DIFF_TOO_LARGE")
    return patch.raw
