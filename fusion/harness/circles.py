"""Noticing an agent that makes the same calls, with the same results, round after round."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress

ROUNDS = 3
LONGEST_CIRCLE = 6


def step(tool: str, arguments: str, output: str) -> str:
    """A short name that two calls share only if they asked the same and got the same."""
    with suppress(ValueError):  # The order and spacing of JSON mean nothing.
        arguments = json.dumps(json.loads(arguments), sort_keys=True)
    return hashlib.sha256(json.dumps([tool, arguments, output]).encode()).hexdigest()[:16]


def extended(trail: Sequence[str], latest: str) -> list[str]:
    """No more of it than `find` looks at."""
    return [*trail, latest][-ROUNDS * LONGEST_CIRCLE :]


def find(trail: Sequence[str]) -> list[str]:
    """The steps of the circle that the trail ends in, if it does. Any new step in between is progress."""
    for length in range(1, LONGEST_CIRCLE + 1):
        circle = list(trail[-length:])
        if list(trail[-length * ROUNDS :]) == circle * ROUNDS:
            return circle
    return []
