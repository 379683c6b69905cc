"""A checkout that Fusion made, in its data folder.

Its files are an agent's to write, so git is never pointed at it in a way that would run something from there:
`git add` and `git status` are avoided, since they start git inside any nested repository with that one's config.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from fusion.repo.git import Git, GitError
from fusion.repo.repository import Repository

_NEVER_COMMITTED = "__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.venv/\nnode_modules/\n"


class Leftovers(StrEnum):
    """What becomes of the new files that a command leaves."""

    IGNORE = "ignore"
    DELETE = "delete"


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository, self.path = repository, path

    @property
    def admin(self) -> Path | None:
        """Git's own folder for this worktree, which no agent can write."""
        try:
            admin = (self.path / (self.path / ".git").read_text().removeprefix("gitdir: ").strip()).resolve()
        except OSError:
            return None
        return admin if admin.parent == self.repository.git_dir / "worktrees" and admin.is_dir() else None

    @cached_property
    def git(self) -> Git:
        return Git(self.path, {"GIT_DIR": str(self._own("")), "GIT_WORK_TREE": str(self.path)})

    @property
    def is_whole(self) -> bool:
        """Whether it exists and its creation ran to the end."""
        return bool(self.admin) and self._own("fusion-exclude").exists()

    @property
    def public_config(self) -> Path:
        """The part of the repository's config that git cannot work without."""
        return self._own("fusion-config")

    @property
    def set_up_with(self) -> str:
        stamp = self._own("fusion-setup")
        return stamp.read_text() if stamp.exists() else ""

    @set_up_with.setter
    def set_up_with(self, command: str) -> None:
        self._own("fusion-setup").write_text(command)

    def is_on(self, branch: str) -> bool:
        if self._own("HEAD").read_bytes() == f"ref: refs/heads/{branch}\n".encode():
            return True  # Saves a process, except where refs are not kept in files.
        return self.git.attempt("symbolic-ref", "--quiet", "HEAD").text == f"refs/heads/{branch}"

    def create(self, commit: str, branch: str | None = None) -> None:
        self.remove()
        where = ["--no-track", "-B", branch] if branch else ["--detach"]
        try:
            with self.repository.lock:
                self.repository.git("worktree", "add", "--no-checkout", *where, str(self.path), commit)
            self.restore_tracked()
        except GitError:
            self.remove()
            raise
        needed = self.git.attempt("config", "--local", "--get-regexp", r"^(core\.repositoryformatversion|extensions\.)")
        pairs = (line.replace(" ", " = ", 1).split(".", 1) for line in needed.text.splitlines())
        self.public_config.write_text("".join(f"[{section}]\n{setting}\n" for section, setting in pairs))
        self._own("fusion-exclude").write_text(_NEVER_COMMITTED)

    def remove(self) -> None:
        """The caller has saved what matters. A folder that git no longer knows is set aside, not deleted."""
        if self.admin:
            _delete(self.path)
        elif self.path.exists():
            self.path.rename(self.path.with_name(f"{self.path.name}.orphaned-{time.time_ns()}"))
        with self.repository.lock:  # `git worktree prune` would also forget the user's worktrees on absent disks.
            for pointer in self.repository.git_dir.glob(f"worktrees/{self.path.name}*/gitdir"):
                if (pointer.parent / os.fsdecode(pointer.read_bytes().strip())).resolve() == self.path / ".git":
                    shutil.rmtree(pointer.parent)
        self.__dict__.pop("git", None)

    def recover(self) -> None:
        """End any loan, and drop the lock of a git that was killed here. Only one job at a time uses a worktree."""
        self._own("index.lock").unlink(missing_ok=True)
        if not (loan := self._own("fusion-lent")).exists():
            return
        if loan.read_text() == Leftovers.IGNORE:
            made = self._list("--others", "--directory", "--no-empty-directory")
            with self._own("fusion-exclude").open("ab") as exclude:
                exclude.writelines(b"/" + _literal(path) + b"\n" for path in made)
        self.reset("HEAD")
        loan.unlink()

    def stage(self) -> list[str]:
        """Bring the index up to date with the files, and name those that changed."""
        listed = self._list("--modified", "--others")
        paths = [path for path in dict.fromkeys(listed) if not path.endswith(b"/")]
        if paths:
            words = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self.git(*words, stdin=b"\0".join(sorted(paths)) + b"\0")
        return [os.fsdecode(path) for path in paths]

    def nested_repositories(self) -> list[str]:
        """Folders with a .git of their own, whose files no commit here can hold."""
        return [path.decode(errors="replace") for path in self._list("--others") if path.endswith(b"/")]

    def unstage_ignored(self, base: str) -> None:
        """Forget files that were added since `base` and have come to be ignored."""
        added = self.git("diff-index", "--cached", "--diff-filter=A", "--name-only", "-z", base).raw.split(b"\0")
        if stale := set(added) & set(self._list("--cached", "--ignored")):
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=b"\0".join(stale) + b"\0")

    @contextmanager
    def lent(self, leftovers: Leftovers) -> Iterator[None]:
        """For a command whose changes are not the task's work. All work must be committed first.

        The loan is noted on disk, so that `recover` ends it even if the server is killed meanwhile.
        """
        self._own("fusion-lent").write_text(leftovers)
        try:
            yield
        finally:
            self.recover()

    def reset(self, commit: str) -> None:
        """Match `commit`, apart from ignored files."""
        self.restore_tracked(commit)
        for path in self._list("--others", "--directory", "--no-empty-directory"):
            _delete(self.path / os.fsdecode(path))

    def reset_to_nothing_but(self, commit: str) -> None:
        self.restore_tracked(commit)
        self.git("clean", "-ffdxq")

    def restore_tracked(self, commit: str = "HEAD") -> None:
        self.git("reset", "--hard", "--quiet", commit)

    def _list(self, *kinds: str) -> list[bytes]:
        exclude = f"--exclude-from={self._own('fusion-exclude')}"
        return self.git("ls-files", "-z", "--exclude-standard", exclude, *kinds).raw.split(b"\0")[:-1]

    def _own(self, name: str) -> Path:
        if not (admin := self.admin):
            raise GitError(f"The worktree {self.path} is gone. Retry rebuilds it from the last checkpoint.")
        return admin / name


def _literal(path: bytes) -> bytes:
    """As a gitignore pattern that matches only itself."""
    return b"".join(b"\\%c" % byte if byte in b"\\*?[ " else b"?" if byte == 10 else b"%c" % byte for byte in path)


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Some tools leave read-only folders behind.
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in (".", *folders)):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)
