"""A task's branch and its worktree. Nothing on it is dropped before it is kept under refs/fusion/."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from fusion.repo import member_branches, staging, trees
from fusion.repo.git import GitError
from fusion.repo.repository import Merge, Repository
from fusion.repo.worktree import Worktree, delete
from fusion.store import events
from fusion.store.events import Area
from fusion.store.projects import Project
from fusion.text import listed


class Leftovers(StrEnum):
    """What becomes of the new files that a command leaves."""

    IGNORE = "ignore"
    SET_ASIDE = "set aside"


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

    def start(self, commit: str) -> None:
        """Put the branch and a new worktree at `commit`. Whatever was there, even a stranger's, is set aside."""
        existed = self.save()
        try:
            self.worktree.create(commit, self.name)
        except GitError:
            if not existed:
                self.remove()
            raise
        self._show(commit)

    def open(self, known_head: str) -> str:
        """Make sure that the worktree stands on the branch with everything committed, and return the head."""
        if self.worktree.is_whole and self.worktree.is_on(self.name):
            self._recover()
            return self.checkpoint()
        self.start(head := self.head() or known_head)
        return head

    def is_at(self, commit: str) -> bool:
        """Whether it holds that commit and nothing more. Changes nothing."""
        return self.head() == commit and self.worktree.is_whole and not staging.changed(self.worktree)

    def checkpoint(self, message: str = "Work in progress") -> str:
        """Commit whatever has changed in the worktree, and return the head."""
        git = self.worktree.git
        changed = staging.stage(self.worktree)
        head = (self.worktree.is_on(self.name) and self.head()) or git("rev-parse", "--verify", "HEAD").text
        if any(Path(path).name == ".gitignore" for path in changed):
            staging.unstage_ignored(self.worktree, self.base(head))
        (old_tree,) = self.repository.trees(head)
        if (tree := git("write-tree").text) == old_tree:
            return self._show(head)
        events.audit(Area.FILE, "changed", f"Changed {listed(changed) or 'files'}", paths=changed[:1000])
        commit = self.repository.commit(tree, [head], message)
        if self.worktree.is_on(self.name):
            git("update-ref", f"refs/heads/{self.name}", commit, head)
        else:  # Someone switched the worktree to a branch that is not Fusion's to move.
            self.keep(commit)
        return self._show(commit)

    def take_in(self, tip: str, whose: str = "") -> tuple[str, Merge]:
        """Merge a commit, by default the target's, into the branch, leaving any conflicts as markers."""
        head = self.checkpoint()
        merge = self.repository.merge(head, tip)
        if self.repository.is_ancestor(tip, head):
            return head, merge
        commit = self.repository.commit(merge.tree, [head, tip], f"Merge {whose or self.target}")
        return self._move_to(commit), merge

    def replay(self, base: str, tip: str) -> tuple[str, Merge]:
        """Like `take_in`, but only the changes since `base` come along, and none of the commits before it."""
        self.keep(head := self.checkpoint())
        # With `base` as its parent, git takes that for the common ancestor.
        merge = self.repository.merge(head, self.repository.commit(self.repository.trees(tip)[0], [base], self.target))
        commit = self.repository.commit(merge.tree, [tip], f"Replay on {self.target}")
        return self._move_to(commit), merge

    def take_in_landed(self, tip: str, folders: Sequence[str]) -> tuple[str, Merge]:
        """Like `take_in`, but the work in these folders has landed, so they become what the target has made of it."""
        git, head = self.repository.git, self.checkpoint()
        rest = trees.grafted(git, head, trees.subtrees(git, self.base(head), folders))
        merge = self.repository.merge(self.repository.commit(rest, [head], "What has yet to land"), tip)
        commit = self.repository.commit(merge.tree, [head, tip], f"Merge {self.target}")
        return self._move_to(commit), merge

    @contextmanager
    def lent(self, leftovers: Leftovers) -> Iterator[None]:
        """For a command whose changes are not the task's work. All work must be committed first.

        The loan is noted on disk, so that it is ended even if the server is killed meanwhile.
        """
        self.worktree.note("lent").write_text(leftovers)
        try:
            yield
        finally:
            self._recover()

    def save(self) -> str | None:
        """Keep all work, committed or not, under refs/fusion/. Returns the head, if the branch exists."""
        if self.worktree.is_whole:
            self._recover()
            self.checkpoint()
        if head := self.head():
            self.keep(head)
            self._show(head)
        return head

    def keep(self, commit: str) -> None:
        self.repository.keep(self._key, commit)

    def remove(self) -> None:
        """Call `save` first. A branch that the user has checked out is left to them."""
        self.worktree.remove()
        if self.repository.is_umbrella:
            member_branches.remove(self.repository, self._key)
        with self.repository.lock:
            self.repository.git.attempt("branch", "--delete", "--force", self.name)

    def _move_to(self, commit: str) -> str:
        self.worktree.restore_tracked(commit)
        return self._show(commit)

    def _show(self, head: str) -> str:
        """Let the user find the work in their own repositories, if this one is not theirs."""
        if self.repository.is_umbrella:
            member_branches.show(self.repository, self._key, self.base(head), head)
        return head

    def _recover(self) -> None:
        worktree = self.worktree
        worktree.recover()
        (self.repository.git_dir / f"refs/heads/{self.name}.lock").unlink(missing_ok=True)
        if not (loan := worktree.noted("lent")):
            return
        if loan.decode() == Leftovers.IGNORE:
            staging.exclude_new_files(worktree)
        if staging.stage(worktree):  # A person may have been editing meanwhile.
            tree, head = worktree.git("write-tree").text, worktree.git("rev-parse", "HEAD").text
            self.keep(self.repository.commit(tree, [head], "Left in the worktree by set-up or the tests"))
        worktree.restore_tracked()
        for nested in staging.nested_repositories(worktree):
            delete(worktree.path / nested)
        worktree.note("lent").unlink()
