"""What changed between two commits."""

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256

from fusion.repo.git import Git, Reply

_DIFF = ("--literal-pathspecs", "diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")
_MARKER = "^(<{7,}|>{7,}) "
_OWN_MARKER = _MARKER + "[0-9a-f]{40}"


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str
    status: str  # Git's letter: A, D, M, R or T.
    key: str  # Names this diff of this file.
    added: int | None  # None for a binary file.
    removed: int | None


def changed_files(git: Git, base: str, head: str) -> list[FileChange]:
    fields = iter(git(*_DIFF, "--raw", "--numstat", "-z", base, head).names)
    files, counts = [], []
    for field in fields:
        if field.startswith(":"):
            _, _, old_blob, new_blob, status = field.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            files.append((path, old_path, status[0], sha256(f"{old_blob}{new_blob}{path}".encode()).hexdigest()[:16]))
        else:
            added, removed, name = field.split("\t", 2)
            if not name:  # A rename's two paths follow as fields of their own.
                next(fields), next(fields)
            counts.append((None, None) if added == "-" else (int(added), int(removed)))
    return [FileChange(*file, *count) for file, count in zip(files, counts, strict=True)]


def patch(git: Git, base: str, head: str, *paths: str, limit: int) -> Reply:
    return git(*_DIFF, "--patch", base, head, "--", *paths, limit=limit)


def conflict_markers(git: Git, base: str, head: str, conflicted: Collection[str]) -> list[str]:
    """Files in which `head` has the markers of a merge, and `base` did not.

    Elsewhere than in files that have conflicted, only markers that name a commit count, since a file may well be about
    conflicts.
    """
    touched = git(*_DIFF, "--name-only", "-z", "--text", f"-G{_MARKER}", base, head).names
    return [path for path in touched if holds(git, head, path, _MARKER if path in conflicted else _OWN_MARKER)]


def holds(git: Git, commit: str, path: str, pattern: str = _MARKER) -> bool:
    return not git.attempt("--literal-pathspecs", "grep", "-qE", pattern, commit, "--", path).status


def blob(git: Git, commit: str, path: str) -> str:
    """Empty if there is no such file."""
    return git.attempt("rev-parse", "--verify", "--quiet", f"{commit}:{path}").text
