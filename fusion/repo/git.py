"""Running git so that it never starts a hook, a monitor or a prompt, and never outlives a time limit."""

import os
import re
import shlex
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from fusion.errors import FusionError
from fusion.store import events
from fusion.store.events import Area
from fusion.text import clipped

TIMEOUT = 600.0

# Hooks and file-system monitors can be files in a worktree, which an agent writes.
_SAFE = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false", "maintenance.auto=false")
_PLAIN = ("core.quotePath=false", "color.ui=never", "gc.auto=0")
_OPTIONS = [word for option in (*_SAFE, *_PLAIN) for word in ("-c", option)]

# The commands that make a commit, or change a ref or a checkout. Each goes into the audit trail.
_WRITES = {"branch", "clean", "commit-tree", "fetch", "merge", "push", "read-tree", "reset", "update-ref", "worktree"}


class GitError(FusionError):
    code = "GIT_FAILED"
    status = 409


@dataclass(frozen=True)
class Reply:
    status: int
    raw: bytes
    error: str
    cut: bool = False  # There was more than the caller's limit.

    @property
    def text(self) -> str:
        return self.raw.decode(errors="replace").removesuffix("\n")

    @property
    def names(self) -> list[str]:
        """The fields of `-z` output."""
        return self.text.split("\0")[:-1]

    @property
    def fields(self) -> list[bytes]:
        """The same as they are, for paths that go back to git or to the disk."""
        return self.raw.split(b"\0")[:-1]


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    keeps_open: tuple[int, ...] = ()  # Descriptors that git holds for as long as it runs.

    def __call__(self, *words: str, **options: Any) -> Reply:
        """Like `attempt`, but a failure raises."""
        reply = self.attempt(*words, **options)
        if reply.status:
            raise GitError(f"git {words[0]} failed: {clipped(reply.error, 1000) or f'exit code {reply.status}'}")
        return reply

    def attempt(self, *words: str, stdin: bytes = b"", limit: int | None = None, timeout: float = TIMEOUT) -> Reply:
        """With a `limit`, git is ended once it has printed that many bytes."""
        handle = _gitpython().execute(
            ["git", "-C", str(self.folder), *_OPTIONS, *words],
            as_process=True,
            istream=subprocess.PIPE,
            env={"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **self.env},
            pass_fds=self.keeps_open,
            start_new_session=True,  # A killed server must not leave a checkout half updated.
        )
        process: subprocess.Popen[bytes] = handle.proc
        watchdog = threading.Timer(timeout, _kill, [process])
        watchdog.daemon = True
        watchdog.start()
        try:
            assert process.stdout
            start = b"" if limit is None else process.stdout.read(limit + 1)
            if cut := limit is not None and len(start) > limit:
                _kill(process)
            rest, error = process.communicate(stdin)
        finally:
            watchdog.cancel()
        if words[0] in _WRITES and words[:2] != ("worktree", "list") and not process.returncode:
            command = clipped(shlex.join(["git", *map(_without_password, words)]), 1000)
            events.audit(Area.GIT, words[0], command, folder=str(self.folder))
        if cut:
            return Reply(0, start[:limit], "", cut=True)
        if process.returncode == -signal.SIGKILL:
            raise GitError(f"git {words[0]} did not finish within {timeout:.0f} s.", "GIT_TIMEOUT")
        return Reply(process.returncode, start + rest, _without_password(error.decode(errors="replace").strip()))


def _without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]+@", "://", text) if "@" in text else text


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@cache
def _gitpython() -> Any:
    """Loaded on first use: most CLI commands never run git."""
    for inherited in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"):
        os.environ.pop(inherited, None)  # Set when Fusion is started from a git hook.
    try:
        import git
    except ImportError as error:
        raise GitError("git is not installed, or is not on the PATH. Install git 2.39 or newer.", "NO_GIT") from error
    return git.Git()
