"""Which sandbox is in force on this machine."""

import os
import sys
from dataclasses import dataclass
from typing import Protocol

from fusion.sandbox import bubblewrap, landlock, seatbelt
from fusion.sandbox.policy import Policy
from fusion.sandbox.process import Launch


class Backend(Protocol):
    def problem(self) -> str | None: ...
    def limits(self) -> list[str]: ...
    def launch(self, policy: Policy, command: list[bytes]) -> Launch: ...


BACKENDS: dict[str, Backend] = {"bubblewrap": bubblewrap, "Landlock": landlock, "sandbox-exec": seatbelt}
_BEST_FIRST = {"linux": ["bubblewrap", "Landlock"], "darwin": ["sandbox-exec"]}


@dataclass(frozen=True)
class InForce:
    name: str | None  # None: no sandbox works here.
    problem: str | None  # Why none does.
    limits: tuple[str, ...] = ()  # Sentences on where this one, on this kernel, falls short of the policy.
    forced: bool = False  # By FUSION_SANDBOX. Nothing may take its place, not even running without one.


def in_force() -> InForce:
    if not (wanted := os.environ.get("FUSION_SANDBOX")):
        return _first_that_works(_BEST_FIRST.get(sys.platform, []))
    named = [name for name in BACKENDS if name.lower() == wanted.lower()]
    found = _first_that_works(named) if named else InForce(None, f"the choices are {', '.join(BACKENDS)}")
    return InForce(found.name, found.problem and f"FUSION_SANDBOX is {wanted}, but {found.problem}", found.limits, True)


def _first_that_works(names: list[str]) -> InForce:
    problems = []
    for name in names:
        if not (problem := BACKENDS[name].problem()):
            return InForce(name, None, tuple(BACKENDS[name].limits()))
        problems.append(problem)
    return InForce(None, ", and ".join(problems) or "Fusion has one only for Linux, WSL 2 and macOS")
