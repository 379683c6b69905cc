"""Which sandbox is in force on this machine."""

from dataclasses import dataclass

from fusion.sandbox import bubblewrap


@dataclass(frozen=True)
class InForce:
    name: str | None  # None: no sandbox works here.
    problem: str | None  # Why none does.


def in_force() -> InForce:
    problem = bubblewrap.problem()
    return InForce(None if problem else "bubblewrap", problem)
