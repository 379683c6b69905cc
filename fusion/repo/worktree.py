"""A checkout that Fusion made, in its data folder.

Its files are an agent's to write, so nothing in it is trusted, not even the `.git` link. What Fusion has to
remember about it is noted in git's own folder for the worktree, which no agent can write.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from fusion.repo.git import Git, GitError
from fusion.repo.repository import Repository
from fusion.store import events
from fusion.store.events import Area

_NEVER_COMMITTED = b"__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.venv/\nnode_modules/\n"

BEFORE_REMOVAL: list[Callable[[Path], None]] = []  # Each ends whatever it keeps running in that folder.


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository, self.path = repository, path
        self._admin: Path | None = None

    @property
    def admin(self) -> Path | None:
        """Git's own folder for this worktree."""
        if not self._admin:
            with self.repository.lock:
                pointers = self.repository.git_dir.glob(f"worktrees/{self.path.name}*/gitdir")
                self._admin = next((each.parent for each in pointers if _target(each) == self.path / ".git"), None)
        return self._admin

    @cached_property
    def git(self) -> Git:
        place = {"GIT_DIR": str(self.note("").parent), "GIT_WORK_TREE": str(self.path)}
        return Git(self.path, {**place, **self.repository.config.filters_from_the_checkout})

    @property
    def is_whole(self) -> bool:
        """Whether it exists, its creation ran to the end, and its removal has not begun."""
        return bool(self.admin) and self.note("whole").exists() and self.path.is_dir()

    @property
    def public_config(self) -> Path:
        return self.note("config")

    def note(self, name: str) -> Path:
        if not self.admin:
            raise GitError(f"The worktree {self.path} is gone. Retry rebuilds it from the last checkpoint.")
        return self.admin / f"fusion-{name}"

    def noted(self, name: str) -> bytes:
        return self.note(name).read_bytes() if self.note(name).exists() else b""

    def is_on(self, branch: str) -> bool:
        if self.note("").with_name("HEAD").read_bytes() == f"ref: refs/heads/{branch}\n".encode():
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
        self.public_config.write_text(self.repository.config.essentials)
        self.note("exclude").write_bytes(_NEVER_COMMITTED)
        self.note("whole").touch()

    def remove(self) -> None:
        """The caller has saved what matters. A folder that git no longer knows is set aside, not deleted."""
        if admin := self.admin:
            self.note("whole").unlink(missing_ok=True)
            for vacate in BEFORE_REMOVAL:
                vacate(self.path)
            delete(self.path)
            with self.repository.lock:  # `git worktree prune` would also forget the user's worktrees on absent disks.
                # `gitdir` goes last, since a removal that is cut short is found again by it.
                for entry in sorted(admin.iterdir(), key=lambda entry: entry.name == "gitdir"):
                    delete(entry)
                admin.rmdir()
            events.audit(Area.FILE, "removed", f"Removed the worktree {self.path}")
        elif self.path.exists():
            aside = self.path.rename(self.path.with_name(f"{self.path.name}.orphaned-{time.time_ns()}"))
            events.audit(Area.FILE, "moved", f"Moved {self.path}, which git no longer knew, to {aside}")
        self._admin = None
        self.__dict__.pop("git", None)

    def recover(self) -> None:
        """Mend the link, and drop the locks of a git that was killed here. One job at a time uses it."""
        admin, link = self.note("").parent, self.path / ".git"
        for lock in admin.glob("*.lock"):
            lock.unlink(missing_ok=True)
        if link.is_symlink() or not link.is_file() or _target(link) != admin:
            delete(link)
            link.write_bytes(b"gitdir: " + os.fsencode(admin) + b"\n")

    def exclude(self, paths: Iterable[bytes]) -> None:
        """Keep these out of every commit."""
        known = set(self.noted("exclude").splitlines())
        with self.note("exclude").open("ab") as file:
            file.writelines(line + b"\n" for path in paths if (line := b"/" + _literal(path)) not in known)

    def restore_tracked(self, commit: str = "HEAD") -> None:
        self.git("reset", "--hard", "--quiet", commit)

    def untracked(self) -> list[bytes]:
        """Ignored files too. A folder that holds nothing tracked is one entry, ending in a slash."""
        return self.git("ls-files", "-z", "--others", "--directory").fields

    def listed(self, *kinds: str) -> list[bytes]:
        exclude = f"--exclude-from={self.note('exclude')}"
        return self.git("ls-files", "-z", "--exclude-standard", exclude, *kinds).fields

    def inside(self, name: str | bytes) -> Path | None:
        """Where to put a file, unless a link that an agent made would lead the write elsewhere."""
        path = self.path / os.fsdecode(name)
        return path if Path(os.path.realpath(path)) == path else None


def delete(path: Path) -> None:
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


def _target(pointer: Path) -> Path:
    """Of one of the two files by which a worktree and git's folder for it name each other."""
    with pointer.open("rb") as file:
        named = file.read(4096).removeprefix(b"gitdir: ").strip().replace(b"\0", b"")
    return Path(os.path.normpath(pointer.parent / os.fsdecode(named)))


def _literal(path: bytes) -> bytes:
    """As a gitignore pattern that matches only itself."""
    return b"".join(b"\\%c" % byte if byte in b"\\*?[ " else b"?" if byte == 10 else b"%c" % byte for byte in path)
