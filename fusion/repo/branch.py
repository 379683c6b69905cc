"""A task's branch and its worktree. Nothing on it is dropped before it is kept under refs/fusion/."""

from pathlib import Path

from fusion.repo.repository import Merge, Repository
from fusion.repo.worktree import Worktree
from fusion.store.projects import Project


class TaskBranch:
    def __init__(self, project: Project, task_id: str, target: str) -> None:
        self.repository, self.target = Repository(project), target
        self._key = task_id.lower()
        self.name = f"fusion/{self._key}"
        self.worktree = Worktree(self.repository, project.folder / "worktrees" / self._key)

    def head(self) -> str | None:
        return self.repository.resolve(f"refs/heads/{self.name}")

    def base(self, head: str) -> str:
        """The newest commit of the target that `head` has."""
        return self.repository.fork_point(self.target, head)

    def open(self, known_head: str | None) -> str:
        """Make sure that the worktree stands on the branch with everything committed, and return the head.

        With no `known_head` the task has no work yet, so a branch of its name is a stranger's and is set aside.
        """
        if known_head and self.worktree.is_whole and self.worktree.is_on(self.name):
            self.worktree.recover()
            return self.checkpoint()
        head = self.save()
        start = (head or known_head) if known_head else self.repository.tip(self.target)
        self.worktree.create(start, self.name)
        return start

    def checkpoint(self, message: str = "Work in progress") -> str:
        """Commit whatever has changed in the worktree, and return the head."""
        git = self.worktree.git
        changed = self.worktree.stage()
        head, old_tree = git("rev-parse", "HEAD", "HEAD^{tree}").text.split()
        if any(Path(path).name == ".gitignore" for path in changed):
            self.worktree.unstage_ignored(self.base(head))
        if (tree := git("write-tree").text) == old_tree:
            return head
        commit = self.repository.commit(tree, [head], message)
        if self.worktree.is_on(self.name):
            git("update-ref", f"refs/heads/{self.name}", commit, head)
        else:  # Someone switched the worktree to a branch that is not Fusion's to move.
            self.repository.keep(self._key, commit)
        return commit

    def take_in(self, tip: str) -> tuple[str, Merge]:
        """Merge a commit of the target into the branch, leaving any conflicts as markers in the files."""
        head = self.checkpoint()
        merge = self.repository.merge(head, tip)
        commit = self.repository.commit(merge.tree, [head, tip], f"Merge {self.target}")
        self.worktree.reset(commit)
        return commit, merge

    def save(self) -> str | None:
        """Keep all work, committed or not, under refs/fusion/. Returns the head, if the branch exists."""
        if self.worktree.is_whole:
            self.worktree.recover()
            self.checkpoint()
        if head := self.head():
            self.repository.keep(self._key, head)
        return head

    def remove(self) -> None:
        """Call `save` first. A branch that the user has checked out is left to them."""
        self.worktree.remove()
        with self.repository.lock:
            self.repository.git.attempt("branch", "--delete", "--force", self.name)
