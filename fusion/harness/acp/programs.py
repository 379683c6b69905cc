"""Which ACP agents there are: the presets, and those in the setting acpAgents."""

import os
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fusion.errors import BadInput
from fusion.harness.providers import ACP
from fusion.resources import CONFIG
from fusion.store.home import home
from fusion.store.settings import Settings
from fusion.text import one_line

PRESETS: dict[str, dict[str, Any]] = tomllib.loads((CONFIG / "acp_agents.toml").read_text())


@dataclass(frozen=True)
class Program:
    name: str  # As a model is written: acp:codex.
    title: str
    command: Sequence[str]  # The first word is a full path.
    env: Mapping[str, str] = field(repr=False)
    login_paths: Sequence[Path]
    guarded: Sequence[Path]
    guarded_if_there: Sequence[Path]
    mode: str
    tool_names: Mapping[str, str]
    how_to_log_in: str


def is_agent(model: str) -> bool:
    return model.startswith(ACP)


def installed(settings: Settings) -> list[Program]:
    found = []
    for name in {**PRESETS, **settings.acp_agents}:
        try:
            found.append(find(ACP + name, settings))
        except BadInput:
            continue
    return found


def find(model: str, settings: Settings) -> Program:
    """Raises, saying what is missing, unless it can be started. An entry with a preset's name adds to the preset."""
    name = model.removeprefix(ACP).strip()
    preset = PRESETS.get(name, {})
    own: Mapping[str, Any] = settings.acp_agents.get(name) or {}
    if not (known := {**preset, **own}):
        names = ", ".join({**PRESETS, **settings.acp_agents})
        raise BadInput(f"There is no ACP agent {one_line(name, 40)}. Add it to acpAgents, or use one of: {names}.")
    title, (first, *rest) = known.get("title", name), known["command"]
    path = shutil.which(os.path.expanduser(first))  # noqa: PTH111 (Path raises at an unknown user's name.)
    if not path or not Path(path).is_absolute():
        mend = "Give its full path in acpAgents." if own else f"Install it with `{preset['install']}`."
        raise BadInput(f"{title} is not installed: {one_line(first)} is not on the server's PATH. {mend}")
    return Program(
        name=ACP + name,
        title=title,
        command=(path, *rest),
        env={**preset.get("env", {}), **own.get("env", {})},
        login_paths=[_login_path(title, each) for each in known.get("loginPaths", ())],
        guarded=[Path(each).expanduser() for each in preset.get("guarded", ())],
        guarded_if_there=[Path(each).expanduser() for each in preset.get("guardedIfThere", ())],
        mode=known.get("mode", ""),
        tool_names=preset.get("toolNames", {}),
        how_to_log_in=f"Run `{preset['login']}` as the server's user"
        if preset
        else "Log in to it as the server's user",
    )


def _login_path(title: str, name: str) -> Path:
    if name.startswith(("/", "~/")):
        real = (path := Path(name).expanduser()).resolve()
        if not Path.home().resolve().is_relative_to(real) and not real.is_relative_to(home()):
            return path
    raise BadInput(
        f"{title} cannot have {one_line(name)} in its loginPaths. Give the full path of a folder of its own, "
        "which is neither your whole home folder nor in Fusion's data."
    )
