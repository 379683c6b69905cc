"""What is not committed yet.

All of it is plumbing: `git status` and `git add` would start git inside a repository that an agent has nested.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from fusion.errors import BadInput, FusionError, WrongState
from fusion.inputs import Input, Words
from fusion.repo import staging
from fusion.repo.git import Git
from fusion.repo.repository import SIGNING_TIMEOUT
from fusion.store import events
from fusion.store.events import Area
from fusion.tasks.changes import Changes
from fusion.text import listed, one_line
from fusion.workbench import by_hand
from fusion.workbench.files import paths, reading
from fusion.workbench.git import history, turns
from fusion.workbench.spots import Spot

LARGEST_DIFFED = 5_000_000

_STATES = {b"A": "new", b"D": "deleted", b"U": "conflict"}


class Selection(Input):
    paths: list[str] | None = None  # None: all of them.


class Committing(Input):
    message: Words


@dataclass(frozen=True)
class Pending:
    path: str
    state: str  # new, changed, deleted or conflict.
    blobs: str = ""  # Of a staged change: `:old-mode new-mode old-id new-id letter`.


@dataclass(frozen=True)
class Status:
    staged: list[Pending]
    unstaged: list[Pending]


def of(spot: Spot) -> Status:
    git = spot.git
    head = git.attempt("rev-parse", "--verify", "--quiet", "HEAD").text or history.empty_tree(git)
    fields = git("diff-index", "--cached", "--raw", "--no-renames", "--ita-invisible-in-index", "-z", head).fields
    indexed = [
        Pending(paths.written(path), _STATES.get(facts[-1:], "changed"), facts.decode())
        for facts, path in zip(fields[::2], fields[1::2], strict=True)
    ]
    # Each line is tagged. A deleted file is listed as changed too, and sorts after that.
    tagged = sorted(git("ls-files", "-z", "-t", "--modified", "--deleted", "--others", "--exclude-standard").fields)
    states = {line[2:]: {b"?": "new", b"R": "deleted"}.get(line[:1], "changed") for line in tagged}
    counted = staging.changed(spot.worktree) if spot.task else [path for path in states if not path.endswith(b"/")]
    unstaged = {paths.written(path): states.get(path, "changed") for path in counted}
    unstaged |= {each.path: each.state for each in indexed if each.state == "conflict"}
    staged = [each for each in indexed if each.state != "conflict"]
    return Status(staged, [Pending(*each) for each in sorted(unstaged.items())])


def key(spot: Spot, pending: Pending) -> str:
    """Changes when its diff does."""
    facts = (pending, pending.blobs or _on_disk(spot, pending.path))
    return sha256(repr(facts).encode()).hexdigest()[:16]


@contextmanager
def changes(spot: Spot, path: str, *, staged: bool) -> Iterator[Changes | None]:
    """Two trees that hold only this file, in a repository that is thrown away. None if the file is too large."""
    git, name = spot.git, os.fsdecode(b"/".join(paths.names(path)))
    if not name:
        raise BadInput("Name a file.")
    if not staged and (found := _on_disk(spot, path)) and found.size > LARGEST_DIFFED:
        yield None
        return
    with tempfile.TemporaryDirectory() as scratch:
        store = _borrowing(spot, Path(scratch))
        if staged:
            sides = [_blob(git, name, "ls-tree", "HEAD"), _blob(git, name, "ls-files")]
        else:
            into = {"GIT_OBJECT_DIRECTORY": f"{scratch}/.git/objects", "GIT_INDEX_FILE": f"{scratch}/index"}
            aside = replace(git, env={**git.env, **into})
            aside("update-index", "--add", "--remove", "--", name)
            sides = [_blob(git, name, "ls-files"), _blob(aside, name, "ls-files")]
        label = paths.tidy(path).rpartition("/")[2]
        yield Changes(store, *(_tree(store, side, label) for side in sides))


def stage(spot: Spot, chosen: Selection) -> None:
    with turns.taking(spot) as repository:
        picked = _picked(of(spot).unstaged, chosen)
        repository.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listing(picked))
        events.audit(Area.GIT, "stage", f"Staged {listed(picked)}", paths=picked[:1000])


def unstage(spot: Spot, chosen: Selection) -> None:
    with turns.taking(spot) as repository:
        git, now = repository.git, of(spot)
        picked = _picked(now.staged, chosen)
        if only_in_index := {each.path for each in now.unstaged}.intersection(picked):
            label = f"Staged versions of {listed(sorted(only_in_index))}"
            repository.keep("unstaged", repository.commit(git("write-tree").text, [], label))
        # `git reset` would match every path against every other.
        before = {each.path: " ".join(each.blobs[1:].split()[0:3:2]) for each in now.staged}
        git("update-index", "-z", "--index-info", stdin=_listing([f"{before[path]}\t{path}" for path in picked]))
        events.audit(Area.GIT, "unstage", f"Unstaged {listed(picked)}", paths=picked[:1000])


def commit(spot: Spot, committing: Committing) -> str:
    """What is staged. In a task's worktree everything, as a checkpoint."""
    if spot.task:
        with by_hand.editing(spot, committing.message) as edit:
            pass
        if not edit.checkpoint:
            raise WrongState("Nothing has changed since the last checkpoint.", "NOTHING_TO_COMMIT")
        return edit.checkpoint
    with turns.taking(spot) as repository:
        if not of(spot).staged and not repository.resolve("MERGE_HEAD"):
            raise WrongState("Nothing is staged. Stage the files that belong in the commit.", "NOTHING_TO_COMMIT")
        message = committing.message.encode()
        repository.git("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message, timeout=SIGNING_TIMEOUT)
        head = repository.git("rev-parse", "HEAD").text
        events.audit(Area.GIT, "commit", f"Committed {head[:12]}: {one_line(committing.message)}", commit=head)
    return head


def _on_disk(spot: Spot, path: str) -> reading.Entry | None:
    with suppress(FusionError):
        return reading.entry(spot, path)
    return None


def _borrowing(spot: Spot, folder: Path) -> Git:
    """Agents can read the project's own objects, so a file that was only looked at must not become one."""
    git, hashing = Git(folder), spot.git("rev-parse", "--show-object-format").text
    git("init", "--quiet", "--template=", f"--object-format={hashing}")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{spot.project.git_dir}/objects"))
    return git


def _blob(git: Git, name: str, lister: str, *where: str) -> list[str]:
    """Its mode and id, or nothing if it is not there."""
    words = (lister, "--format=%(objectmode) %(objectname)", *where, "--", name)
    return git.attempt("--literal-pathspecs", *words).text.split()[:2]


def _tree(git: Git, blob: list[str], name: str) -> str:
    if not blob:
        return history.empty_tree(git)
    kind = {"160000": "commit", "040000": "tree"}.get(blob[0], "blob")
    return git("mktree", "-z", "--missing", stdin=f"{blob[0]} {kind} {blob[1]}\t{name}\0".encode()).text


def _picked(pending: list[Pending], chosen: Selection) -> list[str]:
    known = [each.path for each in pending]
    if unknown := sorted(set(chosen.paths or ()) - set(known)):
        raise WrongState(f"There is no such change to {one_line(listed(unknown))}.", "NO_SUCH_CHANGE")
    if not (picked := known if chosen.paths is None else chosen.paths):
        raise WrongState("There are no changes to do that to.", "NO_SUCH_CHANGE")
    return picked


def _listing(picked: list[str]) -> bytes:
    return b"".join(paths.on_disk(path) + b"\0" for path in picked)
