"""A policy as arguments to bubblewrap."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from fusion.sandbox import process
from fusion.sandbox.policy import GIT_FILES, Access, Policy, Rule

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")


def launch(policy: Policy, command: list[bytes]) -> process.Launch:
    git_dirs = [rule.path.parent for rule in policy.rules if rule.source]
    private = Path(tempfile.mkdtemp(prefix="fusion-")) if git_dirs else None
    mounts = []
    for rule in policy.rules:
        mounts += _likeness(rule.path, private) if private and rule.path in git_dirs else _mount(rule)
    # Hidden folders turn read-only last, since the mounts inside them need their mount points made first.
    hidden = [rule.path for rule in policy.rules if rule.access is Access.HIDDEN and rule.path.is_dir()]
    sealed = [word for path in (*hidden, *git_dirs, "/") for word in ("--remount-ro", str(path))]
    network = ["--share-net"] if policy.network else []
    place = ["--chdir", str(policy.worktree)]
    words = [shutil.which("bwrap") or "bwrap", *_ISOLATION, *network, *_DEVICES, *mounts, *sealed, *place]
    return process.Launch([*words, *command], {**policy.env, "TMPDIR": "/tmp"}, private=private)


def problem() -> str | None:
    """Why bubblewrap cannot run here, if it cannot."""
    program = shutil.which("bwrap")
    return _try(program) if program else "bubblewrap is not installed"


def limits() -> list[str]:
    return ["With the network on, commands can reach abstract Unix sockets, such as an X server's."]


@cache
def _try(program: str) -> str | None:
    probe = [program, *_ISOLATION, "--ro-bind", "/", "/", *_DEVICES, "/bin/sh", "-c", ":"]
    failure = process.trial(process.Launch(probe, {}), Path("/"))
    return failure and f"bubblewrap cannot start ({failure})"


def _likeness(git_dir: Path, private: Path) -> list[str]:
    """Its folders, and copies of a few files. Git replaces files, and a mount of one or on one then fails or ends."""
    words = ["--bind", str(private), str(git_dir)]
    for entry in os.scandir(git_dir):
        if entry.name in GIT_FILES:
            shutil.copyfile(entry, private / entry.name)
        elif entry.is_dir(follow_symlinks=False):
            words += ["--ro-bind-try", entry.path, entry.path]
        elif entry.is_dir() and not (private / entry.name).is_symlink():
            (private / entry.name).symlink_to(Path(entry).readlink())
    return words


def _mount(rule: Rule) -> list[str]:
    path = str(rule.path)
    match rule.access:
        case Access.READ:
            return ["--ro-bind", str(rule.source or path), path]
        case Access.WRITE:
            return ["--bind", path, path]
        case _:
            return ["--tmpfs", path] if rule.path.is_dir() else ["--ro-bind", "/dev/null", path]
