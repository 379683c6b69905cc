"""For a sandbox that can refuse a path but not show something else there: a private folder, and pointers to it."""

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from fusion.sandbox.policy import GIT_FILES, Access, Policy, Rule
from fusion.sandbox.process import Launch

LIMITS = (
    "/tmp is closed. Programs must use $TMPDIR and $HOME, which name a private folder.",
    "Git stops working in a command or terminal once another one starts in the same worktree.",
)


@dataclass(frozen=True)
class Arranged:
    rules: tuple[Rule, ...]  # On real paths, outermost first, and only HIDDEN, READ or WRITE.
    launch: Launch  # Not yet confined.


def arrange(policy: Policy, command: list[bytes]) -> Arranged:
    private = Path(tempfile.mkdtemp(prefix="fusion-")).resolve()  # Short, since a socket's whole path must be.
    tmp, home = private / "tmp", private / "home"
    tmp.mkdir()
    _furnish(home, policy)
    config = next((rule for rule in policy.rules if rule.source), None)
    swap = _stand_in_for_git(private / "git", config, policy.worktree) if config else None
    own = [Rule(private, Access.READ), Rule(tmp, Access.WRITE), Rule(home, Access.WRITE)]
    by_path = {rule.path: rule for rule in (*(_plain(rule, policy.worktree) for rule in policy.rules), *own)}
    rules = tuple(sorted(by_path.values(), key=lambda rule: len(rule.path.parts)))
    env = {**policy.env, "TMPDIR": str(tmp), "HOME": str(home)}
    return Arranged(rules, Launch(command, env, private=private, swap=swap))


def _plain(rule: Rule, worktree: Path) -> Rule:
    if rule.path.is_relative_to(worktree):  # An earlier command may have left a link there, to anywhere.
        return replace(rule, path=worktree.resolve() / rule.path.relative_to(worktree))
    return Rule(rule.path.resolve(), Access.HIDDEN if rule.source or rule.access is Access.SCRATCH else rule.access)


def _furnish(home: Path, policy: Policy) -> None:
    """Link to what may be read in the real home folder, where toolchains look for it."""
    home.mkdir()
    real, linked = Path.home(), set[Path]()
    for path in (rule.path for rule in policy.rules if rule.access is Access.READ):
        if real in path.parents and ".." not in path.parts and linked.isdisjoint([path, *path.parents]):
            link = home / path.relative_to(real)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
            linked.add(path)


def _stand_in_for_git(folder: Path, config: Rule, worktree: Path) -> tuple[bytes, bytes, bytes]:
    """Git stops at a config that it may not read, so the worktree is pointed at a likeness with another config.

    GIT_DIR would do the same, but for every repository that a test suite makes as well.
    """
    assert config.source
    admin = config.source.parent
    likeness = folder / "worktrees" / admin.name
    _mirror(config.path.parent, folder, but={"config", "worktrees"})
    _mirror(admin, likeness, but={"commondir"})
    own_store = bytes(folder.with_name("tmp") / "lfs")  # The config names one in /tmp, which is closed.
    (folder / "config").write_bytes(config.source.read_bytes().replace(b"/tmp/lfs", own_store))
    (likeness / "commondir").write_text("../..\n")
    return bytes(worktree / ".git"), b"gitdir: %s\n" % bytes(likeness), b"gitdir: %s\n" % bytes(admin)


def _mirror(real: Path, likeness: Path, but: set[str]) -> None:
    likeness.mkdir(parents=True)
    for entry in os.scandir(real):
        if entry.name in GIT_FILES:
            shutil.copyfile(entry, likeness / entry.name)
        elif entry.name not in but:
            (likeness / entry.name).symlink_to(entry.path)
