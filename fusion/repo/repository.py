"""Commits, trees and refs. Nothing here touches a checkout."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

from fusion.repo import umbrella
from fusion.repo.config import Config
from fusion.repo.git import Git, GitError
from fusion.store.projects import Member, Project

SIGNING_TIMEOUT = 60.0

SEEN = "refs/fusion/seen"  # A shared project's remote, as it was last fetched.

_HASH = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")

_locks: defaultdict[Path, threading.RLock] = defaultdict(threading.RLock)


@dataclass(frozen=True)
class Merge:
    tree: str  # Holds conflict markers where there are conflicts.
    conflicts: list[str]
    report: str


class Repository:
    """The one that a project's tasks work in. For a workspace that is its umbrella."""

    path = ""  # Where its files are in a task's worktree.
    is_shared = False

    def __init__(self, project: Project) -> None:
        self.project, self.is_umbrella, self.is_shared = project, project.is_workspace, project.is_shared
        self.git_dir = Path(project.git_dir)
        self.git = Git(self.git_dir.parent if self.is_umbrella else Path(project.path))
        self.folder = project.folder

    @property
    def lock(self) -> threading.RLock:
        """Git's list of worktrees does not bear concurrent change."""
        return _locks[self.git_dir]

    @property
    def members(self) -> "list[MemberRepository]":
        return [MemberRepository(self.project, each) for each in self.project.members]

    @property
    def sources(self) -> "Sequence[Repository]":
        """The user's repositories that its files come from."""
        return self.members if self.is_umbrella else [self]

    @property
    def prefix(self) -> str:
        return self.path and f"{self.path}/"

    @cached_property
    def config(self) -> Config:
        return Config(self.git)

    def ref(self, target: str) -> str:
        return f"{SEEN}/heads/{target}" if self.is_shared else f"refs/heads/{target}"

    def resolve(self, ref: str) -> str | None:
        if ref.startswith(("refs/heads/", SEEN)) and ".." not in ref:
            with suppress(OSError, ValueError):  # Saves a process, unless the ref is packed or not kept in a file.
                if _HASH.fullmatch(commit := (self.git_dir / ref).read_text().removesuffix("\n")):
                    return commit
        return self.git.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").text or None

    def tip(self, branch: str) -> str:
        if self.is_umbrella:
            return umbrella.tip(self)
        if commit := self.resolve(self.ref(branch)):
            return commit
        self.git("rev-parse", "--git-dir")  # Raises git's own words if the repository itself is gone.
        where = f"for {self.path} on the Projects page" if self.path else "in Settings"
        raise GitError(f"The branch {branch} no longer exists. Choose another target branch {where}.")

    def trees(self, *commits: str) -> list[str]:
        return [self._asker(commit)("rev-parse", f"{commit}^{{tree}}") for commit in commits]

    def fork_point(self, branch: str, commit: str) -> str:
        tip = self.tip(branch)
        return tip if tip == commit else self._asker(tip, commit)("merge-base", tip, commit)

    def contains(self, branch: str, commit: str) -> bool:
        return self.is_ancestor(commit, self.ref(branch))

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", older, newer).status == 0

    def merge(self, ours: str, theirs: str) -> Merge:
        reply = self.git.attempt("merge-tree", "--write-tree", "--name-only", "-z", ours, theirs)
        if reply.status > 1 or not reply.raw:
            raise GitError(f"git merge-tree failed: {reply.error}")
        listing, _, messages = reply.text.partition("\0\0")
        tree, *conflicts = filter(None, listing.split("\0"))
        report = "".join(each for each in messages.split("\0") if each.startswith("CONFLICT") and each.endswith("\n"))
        return Merge(tree, conflicts if conflicts or not reply.status else ["a renamed folder"], report)

    def commit(self, tree: str, parents: list[str], message: str, *, sign: bool = False) -> str:
        words = ["commit-tree", tree, *(word for parent in parents for word in ("-p", parent))]
        if not sign:
            return self.git(*words, "--no-gpg-sign", stdin=message.encode()).text
        try:
            return self.git(*words, "--gpg-sign", stdin=message.encode(), timeout=SIGNING_TIMEOUT).text
        except GitError as error:
            raise GitError(f"This repository signs its commits, and signing did not work. {error}") from error

    def is_made_of(self, commit: str, tree: str, parents: list[str], message: str) -> bool:
        found = self.git.attempt("log", "-1", "--no-show-signature", "--format=%T %P%n%B", commit)
        return found.text == f"{tree} {' '.join(parents)}\n{message}"

    def keep(self, name: str, commit: str) -> None:
        """Hold a commit under refs/fusion/, so that it outlives its branch."""
        self.git("update-ref", f"refs/fusion/{name}/{commit[:12]}", commit)

    def _asker(self, *commits: str) -> Callable[..., str]:
        """What git says of commits that are named by their hashes never changes, so it is asked once."""
        return partial(_ask_once if all(map(_HASH.fullmatch, commits)) else _ask, self.git.folder)


class LocalRepository(Repository):
    """With its branches as they are on this machine, even if the project is shared."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.is_shared = False


class MemberRepository(Repository):
    def __init__(self, project: Project, member: Member) -> None:
        self.project, self.is_umbrella, self.folder = project, False, project.folder
        self.path, self.target = member.path, member.target_branch
        self.git = Git(Path(project.path, member.path))
        self.git_dir = self.git.folder / ".git"
        if not self.git_dir.exists():  # Git would look in the folders above.
            mend = "Put it back, or remove it from the workspace on the Projects page."
            raise GitError(f"The repository {member.path} is no longer at {self.git.folder}. {mend}")
        if not self.git_dir.is_dir():
            self.git_dir = Path(self.git("rev-parse", "--path-format=absolute", "--git-common-dir").text)


def _ask(folder: Path, *words: str) -> str:
    return Git(folder)(*words).text


_ask_once = lru_cache(1000)(_ask)
