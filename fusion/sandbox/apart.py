"""A policy for a program that runs beside an agent's commands, and may hold keys that they must not get."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fusion.sandbox.policy import Access, Policy, Rule, policy_for
from fusion.store.projects import Project
from fusion.store.settings import Settings


def policy_apart(
    project: Project, settings: Settings, folder: Path, env: Mapping[str, str], *, network: bool
) -> Policy:
    """It works in `folder`, with a cache of its own: in the worktree or the shared one, an agent could plant code.

    It gets no git folder either, so that no stand-in is swapped into a worktree where a command may be running.
    """
    git_dir, shared = Path(project.git_dir), project.folder / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    usual = policy_for(project, settings, folder, git_dir / "config", network=network)
    kept = [rule for rule in usual.rules if not any(map(rule.path.is_relative_to, (git_dir, shared, folder)))]
    rules = sorted([*kept, Rule(git_dir, Access.HIDDEN), Rule(folder, Access.WRITE)], key=lambda r: len(r.path.parts))
    own = {name: value.replace(str(shared), str(folder / "cache")) for name, value in usual.env.items()}
    return replace(usual, rules=tuple(rules), env={**own, **env})
