"""Starting a command through one of the programs in `inside`, which go into the sandbox with it."""

import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fusion.sandbox.policy import Access, Policy, Rule

Escort = Literal["seat", "doorman"]

FOR_A_SERVER = {"HOST": "127.0.0.1", "BROWSER": "none", "PYTHONUNBUFFERED": "1"}

_PYTHON = Path(sys.executable).resolve()


def command(escort: Escort, words: Sequence[str]) -> list[str]:
    source = (Path(__file__).with_name("inside") / f"{escort}.py").read_text()
    return [str(_PYTHON), "-I", "-S", "-c", source, *words]


def admitted(policy: Policy) -> Policy:
    """With the Python that they need."""
    needed = (_PYTHON, Path(sys.base_prefix, "lib").resolve())
    return policy.with_rules(Rule(path, Access.READ) for path in needed if not _may_read(policy, path))


def dial(line: socket.socket) -> socket.socket | None:
    """Ask the doorman for a new connection to its server. None if that is not listening."""
    with suppress(OSError):
        line.send(b"?")
        for descriptor in socket.recv_fds(line, 1, 1)[1]:
            return socket.socket(fileno=descriptor)
    return None


def _may_read(policy: Policy, path: Path) -> bool:
    rule = policy.rule_for(path)
    return rule is not None and rule.access is Access.READ
