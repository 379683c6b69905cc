"""The diff of a task: its branch while it is at work, its commit once it has landed."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from fusion.errors import BadInput, NotFound
from fusion.repo import diffs, sharing
from fusion.repo.git import Git, Reply
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.tasks.models import Task
from fusion.text import one_line

OBJECT_ID = "[0-9a-f]{40,64}"


@dataclass(frozen=True)
class Changes:
    """`base` and `head` name objects, never refs, so what git says of them is kept."""

    git: Git
    base: str
    head: str

    @property
    def files(self) -> list[diffs.FileChange]:
        return _files(self.git.folder, self.base, self.head)

    @property
    def tree(self) -> str:
        return _tree(self.git.folder, self.head)

    def file(self, path: str) -> diffs.FileChange:
        if found := next((file for file in self.files if file.path == path), None):
            return found
        raise NotFound(f"{one_line(path) or 'That'} is not among the changed files.")

    def patch(self, path: str | None, limit: int, *, whole: bool = False) -> Reply:
        """Of one file, or of all. `whole` gives the unchanged lines too."""
        paths = {self.file(path).old_path, path} if path else ()
        return diffs.patch(self.git, self.base, self.head, *paths, limit=limit, context=limit if whole else 3)


def of(task: Task, since: str | None = None) -> Changes | None:
    """With `since`, an earlier commit of the task, only what the task itself has changed after it.

    That commit is first given what has come in from the target meanwhile, which so cancels out.
    """
    repository = repository_with(task, since if since and re.fullmatch(OBJECT_ID, since) else None)
    if (everything := _everything(repository, task)) and since:
        return replace(everything, base=repository.merge(known_commit(task, since), everything.base).tree)
    return everything


def repository_with(task: Task, *commits: str | None) -> Repository:
    """With the task's work in it, whichever node has done that."""
    repository = Repository(project := task.project)
    if task.head:
        project.require_here()
    if task.head and project.is_shared:
        sharing.have(repository, settings.of(project).target_branch, task.commit or task.head, *commits)
    return repository


def required(task: Task, since: str | None = None) -> Changes:
    if found := of(task, since):
        return found
    raise NotFound(f"{task.id} has not changed any file yet.")


def known_commit(task: Task, commit: str) -> str:
    if commit == task.head or (re.fullmatch(OBJECT_ID, commit) and repository_with(task, commit).resolve(commit)):
        return commit
    raise BadInput(f"The repository has no commit with the full id {one_line(commit, 70)}.", "UNKNOWN_COMMIT")


def _everything(repository: Repository, task: Task) -> Changes | None:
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


@lru_cache(16)
def _files(folder: Path, base: str, head: str) -> list[diffs.FileChange]:
    return diffs.changed_files(Git(folder), base, head)


@lru_cache(256)
def _tree(folder: Path, commit: str) -> str:
    return Git(folder)("rev-parse", f"{commit}^{{tree}}").text
