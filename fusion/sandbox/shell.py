"""Running a shell command under a policy. Agents' commands, tests and set-up all come through here."""

import shutil
from dataclasses import dataclass

from fusion.errors import BadInput, FusionError
from fusion.sandbox import bubblewrap, choice, process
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
        if "\0" in script or len(script.encode()) > LONGEST_COMMAND:
            raise BadInput(f"A command must be under {LONGEST_COMMAND:,} bytes and hold no NUL. Put it in a file.")
        command = [shutil.which("bash", path=self.policy.env["PATH"]) or "/bin/sh", "-c", script]
        if require_sandbox(self.allow_unsandboxed):
            command = bubblewrap.wrap(self.policy, command)
        return process.run(command, folder=self.policy.worktree, env=self.policy.env, timeout=timeout, stop=self.stop)


def require_sandbox(allow_unsandboxed: bool) -> bool:
    """Whether commands are confined. Raises if they cannot be and the user has not agreed to that."""
    problem = choice.in_force().problem
    if problem and not allow_unsandboxed:
        raise NoSandbox(f"No sandbox works here: {problem}. Mend that and retry, or let commands run without one.")
    return not problem
