"""Finding the token for a host. A variable counts only for the host that it is meant for."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field

from fusion.forges.client import BadToken
from fusion.store import secrets

SAVED = "saved"
SHAPE = r"[!-~]{1,1000}"
GH_TIMEOUT = 15

_FOR_GITHUB = ("GH_TOKEN", "GITHUB_TOKEN")
_FOR_ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    source: str


def find(project_id: int, provider: str, host: str) -> Token:
    if saved := secrets.reveal(_name(project_id, host)):
        return Token(saved, SAVED)
    for variable in _variables(provider, host):
        if re.fullmatch(SHAPE, value := os.environ.get(variable, "").strip()):
            return Token(value, variable)
    if provider == "github" and re.fullmatch(SHAPE, value := _from_gh(host)):
        return Token(value, "gh")
    other_way = ", or sign in with `gh auth login`" if provider == "github" else ""
    raise BadToken(f"There is no token for {host}. Save one on the Issues page{other_way}.")


def save(project_id: int, host: str, value: str | None) -> None:
    secrets.save(_name(project_id, host), value)


def _name(project_id: int, host: str) -> str:
    """Each project has its own, since a token may be good for one repository alone."""
    return f"forge:{project_id}:{host}"


def _variables(provider: str, host: str) -> tuple[str, ...]:
    if provider == "gitlab":
        return ("GITLAB_TOKEN",) if host == (_host_in("GITLAB_HOST") or "gitlab.com") else ()
    if host != "github.com" and host != _host_in("GH_HOST"):
        return ()
    return _FOR_GITHUB if host == "github.com" or host.endswith(".ghe.com") else _FOR_ENTERPRISE


def _host_in(variable: str) -> str:
    return os.environ.get(variable, "").lower().split("://")[-1].partition("/")[0]


def _from_gh(host: str) -> str:
    """Without the variables, which gh would hand out for any host."""
    env = {name: value for name, value in os.environ.items() if name not in (*_FOR_GITHUB, *_FOR_ENTERPRISE)}
    if program := shutil.which("gh"):
        with suppress(subprocess.SubprocessError, OSError, ValueError):
            words = [program, "auth", "token", "--hostname", host]
            quiet = subprocess.DEVNULL
            return (
                subprocess.check_output(words, env=env, stdin=quiet, stderr=quiet, timeout=GH_TIMEOUT).decode().strip()
            )
    return ""
