"""Filling a worktree's submodules with their files.

They get no `.git`, so there is no config in them for an agent to write, and changes to them are never committed.
"""

import hashlib
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from fusion.repo.git import Git, GitError
from fusion.repo.repository import Repository
from fusion.repo.worktree import Worktree

Links = Iterator[tuple[str, str]]  # Each submodule's path and commit.


def fill(worktree: Worktree, trusted: str, mirrors: Path) -> None:
    """Addresses come from the commit `trusted`. What is not on this machine is fetched into `mirrors`."""
    repository = worktree.repository
    targets: dict[Repository, str] = {member: f"refs/heads/{member.target}" for member in repository.members}
    for source, target in (targets or {repository: trusted}).items():
        if (worktree.path / source.path / ".gitmodules").exists():
            links = _links(repository.git, f"{worktree.git('rev-parse', 'HEAD').text}:{source.path}")
            _fill(worktree, source.git, links, target, source.prefix, mirrors)


def _fill(worktree: Worktree, parent: Git, links: Links, trusted: str, prefix: str, mirrors: Path) -> None:
    for path, wanted in links:
        if not (place := worktree.inside(prefix + path)):
            continue
        source = _source(worktree, parent, trusted, prefix, path, wanted, mirrors)
        place.mkdir(parents=True, exist_ok=True)
        index = worktree.note(f"index-{_digest(prefix + path)}")
        index.with_suffix(".lock").unlink(missing_ok=True)
        git_dir = source("rev-parse", "--absolute-git-dir").text
        where = {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(place), "GIT_INDEX_FILE": str(index)}
        Git(place, {**worktree.git.env, **where})("read-tree", "--reset", "-u", wanted)
        _fill(worktree, source, _links(source, wanted), wanted, f"{prefix}{path}/", mirrors)


def _links(git: Git, commit: str) -> Links:
    for entry in git("ls-tree", "-r", "-d", "-z", commit).fields:
        facts, _, path = entry.partition(b"\t")
        if facts.startswith(b"160000"):
            yield os.fsdecode(path), facts.split()[2].decode()


def _source(worktree: Worktree, parent: Git, trusted: str, prefix: str, path: str, wanted: str, mirrors: Path) -> Git:
    """A repository that has the commit: the user's own copy if it does, else a mirror."""
    theirs, mirror = Path(worktree.repository.project.path, prefix + path), mirrors / _digest(prefix + path)
    for folder, mark in ((theirs, ".git"), (mirror, "HEAD")):
        if (folder / mark).exists() and not Git(folder).attempt("cat-file", "-e", wanted).status:
            return Git(folder)
    mirror.mkdir(parents=True, exist_ok=True)
    git = Git(mirror, {"GIT_PROTOCOL_FROM_USER": "0"})  # As `git submodule` does: no local paths, no helpers.
    try:
        with worktree.repository.lock:
            git("init", "--bare", "--quiet", f"--object-format={'sha1' if len(wanted) == 40 else 'sha256'}")
            git("config", "remote.origin.url", _address(parent, trusted, path))
        git("fetch", "--quiet", "origin", f"{wanted}:refs/kept/{wanted}")
    except GitError as error:
        checkout = Path(worktree.repository.project.path, prefix)
        mend = f"Run `git submodule update --init --recursive` in {checkout}, and retry."
        raise GitError(f"The submodule {prefix}{path} cannot be filled. {mend} {error}") from error
    return git


def _address(parent: Git, commit: str, path: str) -> str:
    declared = parent.attempt("config", "-z", "--blob", f"{commit}:.gitmodules", "--list").names
    values = dict(entry.partition("\n")[::2] for entry in declared)
    for key, value in values.items():
        if key.endswith(".path") and value == path:
            key = key.removesuffix("path") + "url"
            url = parent.attempt("config", key).text or values.get(key, "")
            if not url.startswith(("./", "../")):
                return url
            scheme, colon, rest = parent("config", "remote.origin.url").text.rpartition(":")
            return scheme + colon + posixpath.normpath(f"{rest}/{url}")
    raise GitError("The target branch's .gitmodules does not name it.")


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
