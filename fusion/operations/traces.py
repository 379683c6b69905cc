"""What tasks have left in a repository, whether or not the board remembers them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fusion.pipeline.commit_message import TRAILER
from fusion.repo.repository import Repository
from fusion.store.home import home


@dataclass(frozen=True)
class Landing:
    commit: str
    at: int


def landings(repository: Repository, branch: str) -> dict[int, Landing]:
    """The newest commit of each task on the branch, by the task's number."""
    shape = f"--format=%H %ct %(trailers:key={TRAILER},valueonly,separator=%x20)"
    log = repository.git("log", "--no-show-signature", shape, f"--grep=^{TRAILER}: ", repository.tip(branch), "--")
    found = re.findall(r"^(\w+) (\d+) FN-(\d{1,9})$", log.text, re.MULTILINE)
    return {int(number): Landing(commit, int(at)) for commit, at, number in reversed(found)}


def refs(repository: Repository) -> dict[int, str]:
    """A ref that holds each task's work, by the task's number. Its branch, if that still exists."""
    names = repository.git("for-each-ref", "--format=%(refname)", "refs/fusion", "refs/heads/fusion").text
    return {int(found[1]): found[0] for found in re.finditer(r"^\S+?/fn-(\d{1,9})(/\w+)?$", names, re.MULTILINE)}


def free_branch(repository: Repository, branch: str, worktree: Path) -> None:
    """Git lets only one worktree have a branch. One in another data folder is detached, and its files stay."""
    ending = f"/{worktree.relative_to(home())}/.git"
    for pointer in repository.git_dir.glob("worktrees/*/gitdir"):
        place, head = os.fsdecode(pointer.read_bytes().strip()), f"worktrees/{pointer.parent.name}/HEAD"
        is_elsewhere = place.endswith(ending) and place != f"{worktree}/.git"
        if is_elsewhere and repository.git.attempt("symbolic-ref", head).text == f"refs/heads/{branch}":
            repository.git("update-ref", "--no-deref", head, f"refs/heads/{branch}")
