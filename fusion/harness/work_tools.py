"""Tools that change a worktree. They obey the same policy as the shell."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness import read_tools
from fusion.harness.tools import Arguments, Tool
from fusion.repo.files import LARGEST_FILE, search_worktree
from fusion.repo.git import Git
from fusion.sandbox.policy import Policy
from fusion.sandbox.shell import Shell
from fusion.text import counted

LONGEST_TIMEOUT = 1800


class Bash(Arguments):
    """Run a command in the worktree. Each call is a new shell, and its background processes end with it."""

    command: str
    timeout: int = Field(120, description=f"Seconds, at most {LONGEST_TIMEOUT}")

    def headline(self) -> str:
        return self.command

    def body(self) -> str:
        return self.command if len(self.command) > 100 or "\n" in self.command else ""


class Write(Arguments):
    """Create a file, or replace all of it."""

    path: str
    content: str

    def headline(self) -> str:
        return self.path

    def body(self) -> str:
        return self.content


class Edit(Arguments):
    """Replace exact text in a file. `old` must occur once, unless `all` is set."""

    path: str
    old: str
    new: str
    all: bool = False

    def headline(self) -> str:
        return self.path

    def body(self) -> str:
        sides = (("- ", self.old), ("+ ", self.new))
        return "\n".join(sign + line for sign, text in sides for line in text.splitlines())


def for_worktree(shell: Shell, git: Git) -> list[Tool[Any]]:
    policy = shell.policy
    return [
        Tool("bash", Bash, partial(_bash, shell), changes_things=True),
        *read_tools.looking(lambda name: _contents(policy.readable(name), name), partial(search_worktree, git)),
        Tool("edit", Edit, partial(_edit, policy), changes_things=True),
        Tool("write", Write, partial(_write, policy), changes_things=True),
    ]


def _bash(shell: Shell, call: Bash) -> str:
    done = shell.run(call.command, min(max(call.timeout, 1), LONGEST_TIMEOUT))
    return (done.output or "[No output.]") if done.ok else f"{done.output}\n[{done.ending}]".lstrip()


def _write(policy: Policy, call: Write) -> str:
    _store(policy.writable(call.path), call.path, call.content.encode())
    return f"Wrote {counted(len(call.content.splitlines()), 'line')}."


def _edit(policy: Policy, call: Edit) -> str:
    path = policy.writable(call.path)
    data, old, new = _contents(path, call.path), call.old.encode(), call.new.encode()
    if len(data) > LARGEST_FILE:
        raise BadInput(f"{call.path} is larger than {LARGEST_FILE:,} bytes. Change it with a command.")
    if data.count(b"\r\n") == data.count(b"\n") > 0:  # `read` does not show line endings, so keep the file's own.
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    found = data.count(old) if old else 0
    if not found:
        raise BadInput(f"That text is not in {call.path}. Read the file again; white space must match.")
    if found > 1 and not call.all:
        raise BadInput(f"That text is in {call.path} {found} times. Include more around it, or set all.")
    _store(path, call.path, data.replace(old, new))
    return f"Replaced {counted(found, 'place')}."


def _contents(path: Path, name: str) -> bytes:
    with _explaining(name):
        if not path.is_file():  # Opening a pipe would wait for ever.
            raise BadInput(f"There is no file {name}.")
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)


def _store(path: Path, name: str, data: bytes) -> None:
    with _explaining(name):
        if path.exists() and not path.is_file():
            raise BadInput(f"{name} is not a regular file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}.") from error
