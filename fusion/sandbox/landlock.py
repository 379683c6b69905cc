"""A policy as grants to Landlock, which is part of Linux and needs nothing installed."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fusion.sandbox import process, stand_ins
from fusion.sandbox.launcher import confine, seccomp
from fusion.sandbox.policy import Access, Policy, Rule

Grant = tuple[bytes, str]

_DEVICES = (b"/dev/null", b"/dev/zero", b"/dev/full", b"/dev/random", b"/dev/urandom", b"/dev/tty")
# Landlock itself keeps the memory, environment and open files of outside processes out of reach in /proc.
_ALWAYS = [(b"/proc", "read"), (b"/dev/shm", "share"), *((path, "device") for path in _DEVICES)]
_OWN_TERMINALS = [(b"/dev/ptmx", "device"), (b"/dev/pts", "device")]


@dataclass(frozen=True)
class Kernel:
    abi: int
    isolated: bool  # Whether it lets this user make namespaces.


def launch(policy: Policy, command: list[bytes]) -> process.Launch:
    arranged, here = stand_ins.arrange(policy, command), kernel()
    grants = [*_ALWAYS, *(_OWN_TERMINALS if here.isolated else ()), *_grants(arranged.rules)]
    return replace(arranged.launch, confinement=(here.abi, here.isolated, policy.network, grants))


def problem() -> str | None:
    """Why Landlock cannot be relied on here, if it cannot."""
    here = kernel()
    if not here.abi:
        return "this kernel offers no Landlock"
    if os.uname().machine not in seccomp.PROCESSORS:
        return f"Fusion uses Landlock only on {' and '.join(seccomp.PROCESSORS)}"
    # Before TRUNCATION, only read-only mounts keep a command from emptying any file of the user's.
    if here.abi < (confine.MOVES if here.isolated else confine.TRUNCATION):
        return f"this kernel's Landlock (ABI {here.abi}) is too old, so install bubblewrap or use Linux 6.2 or newer"
    failure = _try(here)
    return failure and f"Landlock cannot start ({failure})"


def limits() -> list[str]:
    here = kernel()
    holds = {
        "Commands can see which files exist, and other processes' command lines.": True,
        **dict.fromkeys(stand_ins.LIMITS, True),
        "Commands can change the mode and times of your files, though not their content.": not here.isolated,
        "With the network off there is no loopback either, so tests that start a server fail.": not here.isolated,
        "/dev/shm is shared with your other programs, and commands cannot open a terminal.": not here.isolated,
        "Commands can signal your other processes, Fusion included.": here.abi < confine.SCOPES,
        "Commands cannot use Unix sockets, even their own.": here.abi < confine.SOCKET_FILES,
    }
    return [sentence for sentence, applies in holds.items() if applies]


@cache
def kernel() -> Kernel:
    abi = confine.version() if sys.platform == "linux" else 0
    # Only a trial tells: some systems let anyone make a namespace, and then refuse all that it is for.
    return Kernel(abi, isolated=abi >= confine.MOVES and not _try(Kernel(abi, isolated=True)))


@cache
def _try(here: Kernel) -> str | None:
    confinement = (here.abi, here.isolated, False, [(b"/", "read")])
    return process.trial(process.Launch(["/bin/sh", "-c", ":"], {}, confinement), Path("/"))


def _grants(rules: tuple[Rule, ...]) -> Iterator[Grant]:
    hidden = [str(rule.path) for rule in rules if rule.access is Access.HIDDEN]
    for rule in rules:
        if rule.access is not Access.HIDDEN:
            yield from _around(str(rule.path), hidden, "write" if rule.access is Access.WRITE else "read")


def _around(path: str, hidden: list[str], kind: str) -> Iterator[Grant]:
    """A grant covers all beneath it, so a folder with something hidden inside is granted entry by entry."""
    if path in hidden:
        return
    if not (inside := [each for each in hidden if each.startswith(f"{path}/")]):
        yield os.fsencode(path), kind
        return
    if not any(map(os.path.isdir, inside)):
        yield os.fsencode(path), "list"
    with suppress(PermissionError, FileNotFoundError):
        for entry in list(os.scandir(path)):
            yield from _around(entry.path, inside, kind)
