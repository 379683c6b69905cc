"""A policy as a profile for sandbox-exec, which is part of macOS."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from fusion.resources import CONFIG
from fusion.sandbox import process, stand_ins
from fusion.sandbox.policy import SYSTEM, Access, Policy, Rule

PROGRAM = "/usr/bin/sandbox-exec"

# The last line that matches decides, as the innermost rule does in a policy.
_LINES = {
    Access.HIDDEN: ["(deny file-read* file-write* {place})"],
    Access.READ: ["(allow file-read* {place})", "(deny file-write* {place})"],
    Access.WRITE: [
        "(allow file-read* file-write* {place})",
        "(allow network-bind network-inbound (local unix-socket {place}))",
        "(allow network-outbound (remote unix-socket {place}))",
    ],
}
_OWN_PORT = [
    '(allow network-bind network-inbound (local ip "localhost:{port}"))',
    '(allow network-outbound (remote ip "localhost:{port}"))',
]
_FINDING_PATHS = "(allow file-read-metadata)"  # Resolving a path looks at each folder above it, hidden or not.


def launch(policy: Policy, command: list[bytes]) -> process.Launch:
    arranged = stand_ins.arrange(policy, command)
    lines = [(CONFIG / "seatbelt/base.sb").read_text()]
    if policy.network:
        lines.append((CONFIG / "seatbelt/network.sb").read_text())
    else:
        lines += [line.format(port=int(policy.env["PORT"])) for line in _OWN_PORT]
    parameters = []
    for number, rule in enumerate(arranged.rules):  # Paths go as parameters, so none can be read as profile.
        lines += [line.format(place=f'(subpath (param "PATH_{number}"))') for line in _LINES[rule.access]]
        parameters.append(f"-DPATH_{number}={rule.path}")
    profile = "\n".join([*lines, _FINDING_PATHS])
    return replace(arranged.launch, command=[PROGRAM, "-p", profile, *parameters, "--", *command])


@cache
def problem() -> str | None:
    """Why sandbox-exec cannot run here, if it cannot. Both kinds of profile are tried."""
    if not os.access(PROGRAM, os.X_OK):
        return "sandbox-exec is not on this machine"
    rules = tuple(Rule(Path(name), Access.READ) for name in SYSTEM)
    for network in (False, True):
        policy = Policy(Path("/usr"), rules, {"PORT": "1"}, network)
        if failure := process.trial(launch(policy, [b"/bin/sh", b"-c", b":"]), policy.worktree):
            return f"sandbox-exec cannot start ({failure})"
    return None


def limits() -> list[str]:
    return [
        "This sandbox has not been tried on a Mac.",
        "Commands can see which files exist.",
        *stand_ins.LIMITS,
        "With the network off, a server can listen only on $PORT.",
        "A process that leaves its command's process group outlives the command, still confined.",
    ]
