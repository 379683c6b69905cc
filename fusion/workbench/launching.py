"""How the workbench starts a command: as the user in their checkout, and in the sandbox in a task's worktree."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import BinaryIO

from fusion.sandbox import choice, escorts, process
from fusion.sandbox.launcher.supervisor import CANNOT_START
from fusion.sandbox.policy import policy_for
from fusion.sandbox.process import Finished, Launch
from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store import settings
from fusion.workbench.spots import Spot

LONGEST_LIFE = 30 * 24 * 3600

_SECRET = re.compile(r"FUSION_(?!HOME$).*|.*_API_KEY|.*_O?AUTH_TOKEN")
_FOR_AGENTS_ONLY = ("CI", "NO_COLOR", "PAGER")


def is_sandboxed(spot: Spot) -> bool:
    return bool(spot.task and choice.in_force().name)


def own_shell() -> str:
    return os.environ.get("SHELL") or "/bin/sh"


def own_environment() -> dict[str, str]:
    return _without_secrets(os.environ)


def script_words(spot: Spot, command: str) -> list[str]:
    return ["bash" if spot.task else own_shell(), "-c", command]


def shell(spot: Spot, stop: Stop, *, network: bool) -> Shell:
    """The sandbox that the task's agent has."""
    chosen = settings.of(spot.project)
    policy = policy_for(spot.project, chosen, spot.folder, spot.worktree.public_config, network=network)
    return Shell(replace(policy, env=_without_secrets(policy.env)), stop, chosen.allow_unsandboxed)


def through(program: escorts.Escort, words: list[str], spot: Spot, env: Mapping[str, str], *, network: bool) -> Launch:
    """`words`, started by one of Fusion's own programs. `network` concerns only the sandbox."""
    command = escorts.command(program, words)
    if not spot.task:
        return Launch(command, {**own_environment(), **env})
    usual = shell(spot, Stop(), network=network)
    policy = escorts.admitted(usual.policy)
    kept = {name: value for name, value in policy.env.items() if name not in _FOR_AGENTS_ONLY}
    return replace(usual, policy=replace(policy, env={**kept, **env})).launch(f"exec {shlex.join(command)}")


def run(launch: Launch, spot: Spot, stop: Stop, pipes: Sequence[BinaryIO]) -> Finished:
    try:
        return process.run(launch, folder=spot.folder, timeout=LONGEST_LIFE, stop=stop, pipes=pipes)
    except OSError as error:
        return Finished(CANNOT_START, f"The command could not be started: {error}\n", 0)


def _without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _SECRET.fullmatch(name)}
