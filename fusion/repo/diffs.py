"""What changed between two commits."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from fusion.repo.git import Git, Reply

_DIFF = ("--literal-pathspecs", "diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")
_MARKER = "^(<{7,}|>{7,}) "
_OWN_MARKER = _MARKER + "[0-9a-f]{40}"
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)

LARGEST_READ = 25_000_000


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str
    status: str  # Git's letter: A, D, M, R or T.
    old_mode: str  # All zeros on a side that has no file, as is the blob.
    new_mode: str
    old_blob: str
    new_blob: str
    added: int | None  # None for a binary file.
    removed: int | None

    @property
    def key(self) -> str:
        """Names this diff of this file."""
        return sha256(f"{self.old_blob}{self.new_blob}{self.path}".encode()).hexdigest()[:16]


def changed_files(git: Git, base: str, head: str) -> list[FileChange]:
    fields = iter(git(*_DIFF, "--raw", "--numstat", "-z", base, head).names)
    files, counts = [], []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, old_blob, new_blob, status = field[1:].split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            files.append((path, old_path, status[0], old_mode, new_mode, old_blob, new_blob))
        else:
            added, removed, name = field.split("\t", 2)
            if not name:  # A rename's two paths follow as fields of their own.
                next(fields), next(fields)
            counts.append((None, None) if added == "-" else (int(added), int(removed)))
    return [FileChange(*file, *count) for file, count in zip(files, counts, strict=True)]


def patch(git: Git, base: str, head: str, *paths: str, limit: int, context: int = 3) -> Reply:
    return git(*_DIFF, "--patch", f"--unified={context}", base, head, "--", *paths, limit=limit)


def line_of(git: Git, blob: str, number: int) -> str | None:
    """None if there is no such blob or line."""
    content = git.attempt("cat-file", "blob", blob, limit=LARGEST_READ).raw
    lines = content.removesuffix(b"\n").split(b"\n", number) if content else []
    return lines[number - 1].decode(errors="replace").rstrip("\r") if 0 < number <= len(lines) else None


def follow(git: Git, old_blob: str, new_blob: str, line: int) -> int | None:
    """Where a line of one version of a file is in another. None if it was changed or removed."""
    if not old_blob.strip("0") or not new_blob.strip("0"):
        return None
    if (edits := [] if old_blob == new_blob else _edits(git.folder, old_blob, new_blob)) is None:
        return None
    if any(start <= line < start + removed for start, removed, _ in edits):
        return None
    return line + sum(added - removed for start, removed, added in edits if start < line)


@lru_cache(256)
def _edits(folder: Path, old_blob: str, new_blob: str) -> list[tuple[int, int, int]] | None:
    """Each one's first old line, and how many it removes and adds. One that only adds names the line before it."""
    plain = ("--unified=0", "--inter-hunk-context=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
    reply = Git(folder).attempt("diff", *plain, old_blob, new_blob, limit=LARGEST_READ)
    if reply.status or reply.cut:
        return None
    return [(int(start), int(removed or 1), int(added or 1)) for start, removed, added in _HUNK.findall(reply.raw)]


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
