"""The repository's commit hooks, as a shell script for the sandbox.

Hooks expect a staged change and a writable repository, so the script gives them a throw-away one that borrows the
real one's objects. Only the files that they leave in the worktree, and the message, are taken from it.
"""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from fusion.repo import trees
from fusion.repo.repository import Repository
from fusion.repo.worktree import Worktree

NAMES = ("pre-commit", "prepare-commit-msg", "commit-msg")

_MESSAGE_FOLLOWS = "\n--- the commit message ---\n"
_SCRIPT = """set -e
format=$(git rev-parse --show-object-format)
cd ./{within}
export GIT_DIR="$(mktemp -d)" GIT_WORK_TREE="$PWD"
git init --quiet --template= --initial-branch={branch} --object-format="$format"
echo {objects} > "$GIT_DIR/objects/info/alternates"
git config core.hooksPath {folder}; git config user.name {name}; git config user.email {email}
git update-ref HEAD {base}; git read-tree {head}; git update-index -q --refresh
message="$GIT_DIR/COMMIT_EDITMSG"; printf %s {message} > "$message"
git hook run --ignore-missing pre-commit
git hook run --ignore-missing prepare-commit-msg -- "$message" message
git hook run --ignore-missing commit-msg -- "$message"
printf %s {follows}; cat "$message"
"""


@dataclass(frozen=True)
class Hooks:
    repository: Repository
    folder: Path  # Relative if it lies in the checkout.

    @property
    def outside(self) -> list[Path]:
        """What the sandbox must show of them. A hook is often a link into the checkout, which is hidden."""
        if not self.folder.is_absolute():
            return []
        return [self.folder, *(each.resolve() for each in self.folder.iterdir() if each.is_symlink())]

    def script(self, worktree: Worktree, branch: str, base: str, head: str, message: str) -> str:
        config, holder = self.repository.config, worktree.repository
        if within := self.repository.path:  # A member's hooks see its folder as the whole repository.
            before, head = (trees.subtrees(holder.git, each, [within])[within] for each in (base, head))
            base = holder.commit(before, [], "Before the change")
        values = {"objects": holder.git_dir / "objects", "folder": self.folder, "follows": _MESSAGE_FOLLOWS}
        values |= {"name": config.get("user.name", "Fusion"), "email": config.get("user.email", "fusion@localhost")}
        values |= {"branch": branch, "base": base, "head": head, "message": message, "within": within}
        return _SCRIPT.format(**{name: shlex.quote(str(value)) for name, value in values.items()})

    def provide(self, worktree: Worktree) -> None:
        """Tools such as husky keep their hooks in the checkout, untracked."""
        name = str(self.repository.path / self.folder)
        if not self.folder.is_absolute() and (place := worktree.inside(name)) and not place.exists():
            worktree.exclude([os.fsencode(name) + b"/"])
            shutil.copytree(self.repository.git.folder / self.folder, place, symlinks=True)


def find(repository: Repository) -> Hooks | None:
    folder = repository.config.hooks_folder(repository.git_dir)
    present = any(os.access(repository.git.folder / folder / name, os.X_OK) for name in NAMES)
    return Hooks(repository, folder.resolve() if folder.is_absolute() else folder) if present else None


def final_message(output: str) -> str:
    return output.rpartition(_MESSAGE_FOLLOWS)[2]
