"""A policy as arguments to bubblewrap."""

import shutil
import subprocess
from functools import cache

from fusion.sandbox.policy import Access, Policy, Rule
from fusion.text import one_line

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")


def wrap(policy: Policy, command: list[str]) -> list[str]:
    mounts = [word for rule in policy.rules for word in _mount(rule)]
    # Hidden folders turn read-only last, since the mounts inside them need their mount points made first.
    hidden = [rule.path for rule in policy.rules if rule.access is Access.HIDDEN and rule.path.is_dir()]
    sealed = [word for path in (*hidden, "/") for word in ("--remount-ro", str(path))]
    network = ["--share-net"] if policy.network else []
    place = ["--chdir", str(policy.worktree)]
    return [shutil.which("bwrap") or "bwrap", *_ISOLATION, *network, *_DEVICES, *mounts, *sealed, *place, *command]


def problem() -> str | None:
    """Why bubblewrap cannot run here, if it cannot."""
    program = shutil.which("bwrap")
    return _try(program) if program else "bubblewrap is not installed"


@cache
def _try(program: str) -> str | None:
    probe = [program, *_ISOLATION, "--ro-bind", "/", "/", *_DEVICES, "/bin/sh", "-c", ":"]
    done = subprocess.run(probe, capture_output=True, text=True, errors="replace", timeout=10, check=False)
    return f"bubblewrap cannot start ({one_line(done.stderr)})" if done.returncode else None


def _mount(rule: Rule) -> list[str]:
    path = str(rule.path)
    match rule.access:
        case Access.READ:
            return ["--ro-bind", str(rule.source or path), path]
        case Access.WRITE:
            return ["--bind", path, path]
        case _:
            return ["--tmpfs", path] if rule.path.is_dir() else ["--ro-bind", "/dev/null", path]
