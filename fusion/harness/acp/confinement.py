"""What an ACP agent gets beyond a command's sandbox: its own files and its login. And what it does not get."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from fusion.errors import FusionError
from fusion.harness.acp.programs import Program
from fusion.sandbox.policy import Access, Policy, Rule
from fusion.sandbox.shell import Shell

Workplace = Callable[[], AbstractContextManager[Shell]]
"""Opens the checkout that an agent works in, with the network on."""

_KEY = re.compile(r"\w*(API_KEY|AUTH_TOKEN|BEARER_TOKEN\w*)|FUSION_\w+")


def shell_for(program: Program, shell: Shell) -> Shell:
    policy = shell.policy
    try:
        rules = [*_installation(program, policy), *_login(program)]
    except OSError as error:
        raise FusionError(f"{program.title} cannot use {error.filename}: {error.strerror}. Mend that.") from error
    env = {name: value for name, value in policy.env.items() if not _KEY.fullmatch(name)}
    return replace(shell, policy=replace(policy.with_rules(rules), env={**env, **program.env}))


def billing(program: Program, account: str) -> str:
    """`account` is what the agent itself says that it uses, if it does."""
    key = next(filter(_KEY.fullmatch, program.env), None)
    payer = f"the key that acpAgents gives it as {key}" if key else "its own login or settings"
    return f"{program.title} is billed through {payer}{account and f' ({account})'}."


def _installation(program: Program, policy: Policy) -> Iterator[Rule]:
    """The program with what is installed around it, and any file that its command names, such as a script."""
    first, *rest = map(Path, program.command)
    wanted = [place for path in (first, first.resolve()) for place in _around(path, policy)]
    wanted += [path for path in rest if path.is_absolute() and os.path.isfile(path)]  # noqa: PTH113 (Any length.)
    for path in dict.fromkeys(wanted):
        rule = policy.rule_for(path)
        if not rule or rule.access in (Access.HIDDEN, Access.SCRATCH):
            yield Rule(path, Access.READ)


def _around(program: Path, policy: Policy) -> list[Path]:
    folder = program.parent
    if "node_modules" in program.parts:
        return [Path(*program.parts[: program.parts.index("node_modules") + 1])]
    if (folder.parent / "pyvenv.cfg").exists():
        return [folder.parent, (folder / "python").resolve().parent.parent]
    is_private = any(
        rule.path.is_relative_to(folder) or (rule.access is Access.HIDDEN and folder.is_relative_to(rule.path))
        for rule in policy.rules
    )
    return [program if is_private else folder]


def _login(program: Program) -> Iterator[Rule]:
    for path in program.login_paths:
        if not path.exists():  # Its sessions are kept there too.
            path.mkdir(mode=0o700, parents=True)
        # A sandbox with a stand-in for the home folder links only what has a rule for reading.
        yield from (Rule(path, Access.READ), Rule(path, Access.WRITE))
    for path in (*program.guarded, *program.guarded_if_there):
        if path.parent in program.login_paths:
            if path.is_symlink():  # An agent could have made it, and it could lead anywhere.
                continue
            if path in program.guarded:
                _reserve(path)
        if path.exists():
            yield Rule(path, Access.READ)


def _reserve(path: Path) -> None:
    """Only what exists can be made read-only."""
    if path.exists():
        return
    if "." in path.name:
        path.write_text("{}\n" if path.suffix == ".json" else "")
    else:
        path.mkdir(exist_ok=True)
