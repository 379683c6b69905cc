"""Running a shell command under a policy. Agents' commands, tests and set-up all come through here."""

import os
import shlex
import shutil
import socket
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from fusion.errors import BadInput, FusionError
from fusion.sandbox import choice, process
from fusion.sandbox.policy import Policy
from fusion.stop import Stop

LONGEST_COMMAND = 100_000  # Linux refuses a single argument above 128 KiB.


class NoSandbox(FusionError):
    code = "NO_SANDBOX"


@dataclass(frozen=True)
class Shell:
    policy: Policy
    stop: Stop
    allow_unsandboxed: bool

    def run(self, script: str, timeout: float) -> process.Finished:
        return process.run(self.launch(script), folder=self.policy.worktree, timeout=timeout, stop=self.stop)

    def attach(self, command: Sequence[str], timeout: float) -> AbstractContextManager[process.Attached]:
        """Start a program that is spoken to over its standard input and output."""
        launch = self.launch(f"exec {shlex.join(command)}")
        return process.attach(launch, folder=self.policy.worktree, timeout=timeout, stop=self.stop)

    def launch(self, script: str) -> process.Launch:
        text = script.encode(errors="replace")  # UTF-8, whatever the server's locale.
        if b"\0" in text or len(text) > LONGEST_COMMAND:
            raise BadInput(f"A command must be under {LONGEST_COMMAND:,} bytes and hold no NUL. Put it in a file.")
        policy = replace(self.policy, env={**self.policy.env, "PORT": str(free_port())})
        command = [os.fsencode(shutil.which("bash", path=policy.env["PATH"]) or "/bin/sh"), b"-c", text]
        name = require_sandbox(self.allow_unsandboxed) and choice.in_force().name
        return choice.BACKENDS[name].launch(policy, command) if name else process.Launch(command, policy.env)


def require_sandbox(allow_unsandboxed: bool) -> bool:
    """Whether commands are confined. Raises if they cannot be and the user has not agreed to that."""
    found = choice.in_force()
    if found.problem and found.forced:  # Not NoSandbox, whose card offers to go without.
        raise FusionError(f"No command may run: {found.problem}. Mend that or unset the variable, and restart Fusion.")
    if found.problem and not allow_unsandboxed:
        raise NoSandbox(
            f"No sandbox works here: {found.problem}. Mend that and retry, or let commands run without one."
        )
    return not found.problem


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
