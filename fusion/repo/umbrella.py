"""The repository that a workspace's tasks work in. It is Fusion's own, and has each member's files at its path.

Its one branch follows the members: whoever asks for its tip finds there the files of every member's target. It holds
copies of those files and none of the members' commits, so nothing that is done to a member's history can break it.
"""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fusion.repo import trees
from fusion.repo.git import Git, GitError
from fusion.text import listed

if TYPE_CHECKING:
    from fusion.repo.repository import MemberRepository, Repository

BRANCH = "workspace"
MOST_TRIES = 20

_REF = f"refs/heads/{BRANCH}"
_CONFIG = "[user]\nname = Fusion\nemail = fusion@localhost\n[commit]\ngpgSign = false\n"

_composed: dict[Path, tuple[str | None, dict[str, str]]] = {}  # The last tip, and the members' tips that it shows.


def tip(umbrella: "Repository") -> str:
    def compose(old: str | None) -> str:
        members = umbrella.members
        tips = {each.path: each.tip(each.target) for each in members}
        if old and _composed.get(umbrella.git_dir) == (old, tips):
            return old
        new = _composition(umbrella, old, {each: tips[each.path] for each in members})
        _composed[umbrella.git_dir] = new, tips
        return new

    if not umbrella.git_dir.is_dir():
        first = umbrella.members[0]
        _create(umbrella.git_dir, first.git("rev-parse", "--show-object-format").text)
    return _advance(umbrella, compose)


def record(umbrella: "Repository", changes: Mapping[str, tuple[str, str]], message: str) -> str:
    """Add one commit whose diff is all that a task has landed, given as each member's tree before and after."""
    git = umbrella.git

    def add(old: str | None) -> str:
        assert old, "the task began from it"
        before, after = (trees.grafted(git, old, {path: pair[n] for path, pair in changes.items()}) for n in (0, 1))
        if [before] != umbrella.trees(old):  # The branch has followed the members meanwhile.
            old = umbrella.commit(before, [old], "Set the stage for the next commit")
        return umbrella.commit(after, [old], message)

    return _advance(umbrella, add)


def _advance(umbrella: "Repository", next_after: Callable[[str | None], str]) -> str:
    """Any thread or process may do this. The branch is read before the members are, so the loser has only to repeat."""
    for _ in range(MOST_TRIES):
        old = umbrella.resolve(_REF)
        if (new := next_after(old)) == old:
            return new
        if not (reply := umbrella.git.attempt("update-ref", _REF, new, old or "")).status:
            return new
    raise GitError(f"git update-ref failed in {umbrella.git.folder}: {reply.error}")


def _composition(umbrella: "Repository", old: str | None, tips: "Mapping[MemberRepository, str]") -> str:
    git = umbrella.git
    wanted = {member.path: member.trees(commit)[0] for member, commit in tips.items()}
    had = trees.subtrees(git, old, list(wanted)) if old else {}
    moved = [member for member in tips if had.get(member.path) != wanted[member.path]]
    for member in moved:
        trees.carry(member.git, git, wanted[member.path], had.get(member.path))
    tree = trees.grafted(git, None, wanted)
    if old and [tree] == umbrella.trees(old):
        return old
    subject = f"Follow {listed([member.path for member in moved])}" if moved else "Leave a repository out"
    body = "".join(f"{member.path}: {member.target} at {commit}\n" for member, commit in tips.items())
    return umbrella.commit(tree, [old] if old else [], f"{subject}\n\n{body}")


def _create(git_dir: Path, hashing: str) -> None:
    """It appears whole or not at all. Its own checkout stays empty, on a branch that never has a commit."""
    folder = git_dir.parent
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=f"{folder.name}-"))
    try:
        Git(draft)("init", "--quiet", "--template=", "--initial-branch=unused", f"--object-format={hashing}")
        with (draft / ".git/config").open("a") as config:
            config.write(_CONFIG)
        (draft / ".git/info").mkdir(exist_ok=True)
        (draft / ".git/info/attributes").write_text("* -filter\n")  # A filter would keep its data in the wrong place.
        with suppress(OSError):  # Another has just made it.
            draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
