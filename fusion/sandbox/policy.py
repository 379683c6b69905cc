"""What a command may see and change. Anything that no rule names does not exist for it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from fusion.errors import BadInput
from fusion.sandbox import toolchains
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.store.settings import Settings

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/sys/devices/system"),
    # On macOS. All of /System would take in /System/Volumes/Data, which holds every user's files.
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Applications/Xcode.app"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select"),
)
SYSTEM_SECRETS = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-")
GIT_FILES = ("HEAD", "packed-refs", "shallow")  # Git replaces these, so a command gets them as they were at its start.
_PRIVATE_TO_GIT = ("modules", "logs", "worktrees")  # Their configs and reflogs may hold a remote's password.


class Access(Enum):
    HIDDEN = auto()
    SCRATCH = auto()  # Empty and writable, and gone when the command ends.
    READ = auto()
    WRITE = auto()


@dataclass(frozen=True)
class Rule:
    path: Path
    access: Access
    source: Path | None = None  # Show this in its place.


@dataclass(frozen=True)
class Policy:
    worktree: Path
    rules: tuple[Rule, ...]  # Outermost first. The innermost rule around a path decides.
    env: Mapping[str, str]
    network: bool

    def readable(self, name: str) -> Path:
        """Resolve a path for a file tool. The cache is left out: another task could swap a link in it midway."""
        path = self._resolve(name)
        rule = self.rule_for(path)
        if rule and not rule.source and (rule.access is Access.READ or rule.path == self.worktree):
            return path
        raise BadInput(f"{name} is outside what this task may read.", "OUTSIDE_SANDBOX")

    def writable(self, name: str) -> Path:
        path = self._resolve(name)
        inside = path.is_relative_to(self.worktree)
        if inside and ".git" not in (part.lower() for part in path.relative_to(self.worktree).parts):
            return path
        raise BadInput(f"{name} is outside what this task may change: its worktree, less .git.", "OUTSIDE_SANDBOX")

    def rule_for(self, path: Path) -> Rule | None:
        return next((rule for rule in reversed(self.rules) if path.is_relative_to(rule.path)), None)

    def with_rules(self, more: Iterable[Rule]) -> "Policy":
        """Of two rules for one path, the later decides."""
        return replace(self, rules=tuple(sorted((*self.rules, *more), key=lambda rule: len(rule.path.parts))))

    def without_cache(self) -> "Policy":
        """Nothing that it writes outside the worktree lasts, so programs keep their caches in the empty home folder."""
        kept = tuple(rule for rule in self.rules if rule.access is not Access.WRITE or rule.path == self.worktree)
        gone = tuple(str(rule.path) for rule in self.rules if rule not in kept)
        env = {name: value for name, value in self.env.items() if not any(path in value for path in gone)}
        return replace(self, rules=kept, env=env)

    def _resolve(self, name: str) -> Path:
        if "\0" in name:
            raise BadInput("A path cannot contain a NUL character.")
        return Path(os.path.realpath(self.worktree / name))


def policy_for(project: Project, settings: Settings, worktree: Path, git_config: Path, *, network: bool) -> Policy:
    """`git_config` stands in for the repository's own, where a remote's address may hold a password.

    It lies in git's folder for this worktree.
    """
    cache, checkout, git_dir = project.folder / "cache", Path(project.path), Path(project.git_dir)
    cache.mkdir(parents=True, exist_ok=True)
    rules = [
        *_rules(Access.HIDDEN, [checkout, *(git_dir / name for name in _PRIVATE_TO_GIT)]),
        *_rules(Access.READ, [git_dir, git_config.parent, *_borrowed(git_dir / "objects"), worktree / ".git"]),
        *_rules(Access.READ, settings.readable_paths),
        *_rules(Access.WRITE, [worktree, cache]),
        Rule(git_dir / "config", Access.READ, source=git_config),
    ]
    return _machine(settings, worktree, cache, (checkout, home()), network=network).with_rules(rules)


def policy_outside_projects(settings: Settings, folder: Path) -> Policy:
    """With the network, for trying a program in an empty folder."""
    rules = [*_rules(Access.READ, settings.readable_paths), *_rules(Access.WRITE, [folder])]
    return _machine(settings, folder, folder / "cache", (home(),), network=True).with_rules(rules)


def _machine(settings: Settings, folder: Path, cache: Path, off_limits: tuple[Path, ...], *, network: bool) -> Policy:
    tools = toolchains.find(off_limits)
    env = toolchains.environment(tools, cache, network=network)
    env |= {name: os.environ[name] for name in settings.pass_env if name in os.environ}
    rules = [
        *_rules(Access.READ, [*SYSTEM, *tools.folders, *(toolchains.network_files() if network else ())]),
        *_rules(Access.SCRATCH, ["/tmp", "/var/tmp", Path.home()]),
        *_rules(Access.HIDDEN, [*SYSTEM_SECRETS, home()]),
    ]
    return Policy(folder, (), env, network).with_rules(rules)


def _borrowed(objects: Path) -> list[str]:
    """Where a clone made with --reference or --shared has the rest of its objects."""
    listing = objects / "info/alternates"
    lines = os.fsdecode(listing.read_bytes()).splitlines() if listing.is_file() else []
    return [os.path.normpath(objects / line) for line in lines if line and not line.startswith("#")]


def _rules(access: Access, names: Iterable[str | Path]) -> list[Rule]:
    paths = dict.fromkeys(Path(name).expanduser() for name in names)
    return [Rule(path, access) for path in paths if path != path.parent and os.access(path, os.F_OK)]
