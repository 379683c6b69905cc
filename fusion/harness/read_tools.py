"""Tools that look at files: those of a commit, or those of a worktree."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness.tools import Arguments, Tool
from fusion.repo.files import LARGEST_FILE, CommitFiles
from fusion.text import one_line

MOST_OUTPUT = 30_000
LONGEST_LINE = 2_000
MOST_NAMES = 400


class Read(Arguments):
    """Read a text file, with line numbers. Long files come in parts."""

    path: str
    line: int = Field(1, description="First line to show")
    count: int = 1000

    def headline(self) -> str:
        return self.path if self.line == 1 else f"{self.path}:{self.line}"


class Search(Arguments):
    """Find lines that match a POSIX extended regular expression."""

    pattern: str
    path: str = Field("", description="Folder or glob to search in")

    def headline(self) -> str:
        return f"{self.pattern} {self.path}"


class ListFiles(Arguments):
    """List the files under a folder, or those that match a glob."""

    path: str = ""

    def headline(self) -> str:
        return self.path


def for_commit(files: CommitFiles) -> list[Tool[Any]]:
    return [*looking(files.read, files.search), Tool("list_files", ListFiles, partial(_list, files))]


def looking(read: Callable[[str], bytes], search: Callable[[str, str, int], str]) -> list[Tool[Any]]:
    return [Tool("read", Read, partial(_read, read)), Tool("search", Search, partial(_search, search))]


def overview(names: list[str], most: int) -> str:
    """All the names if they are few. Otherwise folders with their sizes, as deep as fits."""
    for depth in range(min(max((name.count("/") for name in names), default=0), 8) + 1, 0, -1):
        sizes: dict[str, int] = {}
        for name in names:
            *folders, _ = name.split("/", depth)
            entry = "/".join(folders) + "/" if len(folders) == depth else name
            sizes[entry] = sizes.get(entry, 0) + 1
            if len(sizes) > most and depth > 1:
                break
        if len(sizes) <= most:
            break
    lines = [f"{entry} ({size} files)" if entry.endswith("/") else entry for entry, size in sizes.items()]
    return "\n".join(lines[:most]) + (f"\n[and {len(lines) - most} more]" if len(lines) > most else "")


def _read(read: Callable[[str], bytes], call: Read) -> str:
    data = read(call.path)
    if len(data) > LARGEST_FILE:
        raise BadInput(f"{call.path} is larger than {LARGEST_FILE:,} bytes. Search it instead.")
    if b"\0" in data[:8000]:
        raise BadInput(f"{call.path} is a binary file of {len(data):,} bytes.")
    lines = data.splitlines()
    shown: list[str] = []
    size = 0
    for number in range(max(call.line, 1), len(lines) + 1):
        if len(shown) >= max(call.count, 1) or size > MOST_OUTPUT:
            shown.append(f"[The file has {len(lines)} lines. Go on with line={number}.]")
            break
        line = lines[number - 1].decode(errors="replace")
        shown.append(f"{number}\t{line[:LONGEST_LINE]}{' [cut]' if len(line) > LONGEST_LINE else ''}")
        size += len(shown[-1])
    return "\n".join(shown) or f"[The file has {len(lines)} lines.]"


def _search(search: Callable[[str, str, int], str], call: Search) -> str:
    found = search(call.pattern, call.path, MOST_OUTPUT)
    return "\n".join(line[:400] for line in found.split("\n")) or "No matches."


def _list(files: CommitFiles, call: ListFiles) -> str:
    wanted = call.path.removeprefix("./").strip("/")
    if wanted in ("", "."):
        return overview(files.names, MOST_NAMES)
    patterns = (wanted, f"{wanted}/*", wanted.replace("**/", ""))
    names = [name for name in files.names if any(fnmatchcase(name, pattern) for pattern in patterns)]
    return overview(names, MOST_NAMES) or f"No file matches {one_line(wanted)}."
