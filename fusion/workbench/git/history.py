"""Commits, and the tasks that they came from."""

import re
from dataclasses import dataclass

from fusion.errors import NotFound
from fusion.pipeline.commit_message import TRAILER
from fusion.repo.git import Git
from fusion.repo.repository import Repository
from fusion.tasks.changes import Changes
from fusion.tasks.models import Task
from fusion.text import one_line
from fusion.workbench.spots import Spot

_FIELDS = ("%H", "%P", "%an", "%ct", f"%(trailers:key={TRAILER},valueonly,separator=%x20)", "%s", "%b")


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    author: str
    at: int
    task_id: str | None
    subject: str
    body: str


def log(spot: Spot, start: int, most: int) -> list[Commit]:
    """Newest first."""
    head = Repository(spot.project).resolve(f"refs/heads/fusion/{spot.task.id.lower()}" if spot.task else "HEAD")
    return _commits(spot, f"--skip={min(start, 2**30)}", f"--max-count={most}", head) if head else []


def find(spot: Spot, wanted: str) -> Commit:
    if not re.fullmatch("[0-9a-f]{4,64}", wanted) or not (found := Repository(spot.project).resolve(wanted)):
        raise NotFound(f"There is no commit {one_line(wanted, 70)}.", "COMMIT_NOT_FOUND")
    return _commits(spot, "--max-count=1", found)[0]


def changes(spot: Spot, commit: Commit) -> Changes:
    """Against its first parent."""
    git = Repository(spot.project).git
    return Changes(git, commit.parents[0] if commit.parents else empty_tree(git), commit.id)


def empty_tree(git: Git) -> str:
    return git("hash-object", "-t", "tree", "--stdin").text


def _commits(spot: Spot, *words: str) -> list[Commit]:
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", f"--format={'%x00'.join(_FIELDS)}")
    fields = Repository(spot.project).git("log", *options, *words, "--").names
    rows = [fields[start : start + len(_FIELDS)] for start in range(0, len(fields), len(_FIELDS))]
    named = Task.select(Task.id).where(Task.id.in_([row[4] for row in rows]), Task.project + 0 == spot.project.id)
    ours = {task.id for task in named}
    return [
        Commit(name, parents.split(), author, int(at or 0), task if task in ours else None, subject, body.strip())
        for name, parents, author, at, task, subject, body in rows
    ]
