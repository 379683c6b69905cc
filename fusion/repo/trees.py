"""Taking trees apart by folder, putting them together, and carrying them from one repository to another."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from fusion.repo.git import Git

MOST_LOOSE = 100  # As in git: more objects than this stay a pack.


def subtrees(git: Git, root: str, paths: Sequence[str]) -> dict[str, str]:
    """`root` is the id of a commit or a tree. A path that is no folder there has the empty tree."""
    found = _folders(git.folder, root, tuple(paths))
    return {path: found.get(path, _empty(root)) for path in paths}


def changed(git: Git, base: str, head: str, paths: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The folders that differ, each with its tree before and after."""
    before, after = subtrees(git, base, paths), subtrees(git, head, paths)
    return {path: (before[path], after[path]) for path in paths if before[path] != after[path]}


def grafted(git: Git, root: str | None, folders: Mapping[str, str]) -> str:
    """The tree of `root`, or an empty one, with these trees at these paths."""
    listing = git("ls-tree", "-z", root).fields if root else []
    entries = {name: facts for facts, _, name in (entry.partition(b"\t") for entry in listing)}
    by_name: defaultdict[bytes, dict[str, str]] = defaultdict(dict)
    for path, tree in folders.items():
        first, _, rest = path.partition("/")
        by_name[os.fsencode(first)][rest] = tree
    for name, within in by_name.items():
        _, is_tree, old = entries.pop(name, b"").decode().partition(" tree ")
        tree = within.get("") or grafted(git, old if is_tree else None, within)
        if tree != _empty(tree):  # No index can hold an empty folder, so a checkpoint would count it as deleted.
            entries[name] = f"040000 tree {tree}".encode()
    return git("mktree", "-z", stdin=b"".join(b"%s\t%s\0" % (facts, name) for name, facts in entries.items())).text


def carry(source: Git, destination: Git, tree: str, known: str | None = None) -> None:
    """Copy a tree with all that is in it, apart from what is in `known`, which the destination has."""
    wanted = f"{tree}\n^{known}\n" if known else f"{tree}\n"
    packing = ("pack-objects", "--revs", "--stdout", "--quiet")
    if (reply := source.attempt(*packing, stdin=wanted.encode())).status:  # The source no longer has `known`.
        reply = source(*packing, stdin=f"{tree}\n".encode())
    is_few = int.from_bytes(reply.raw[8:12]) <= MOST_LOOSE
    destination(*(("unpack-objects", "-q") if is_few else ("index-pack", "--stdin")), stdin=reply.raw)


@lru_cache(256)
def _folders(folder: Path, root: str, paths: tuple[str, ...]) -> dict[str, str]:
    listing = Git(folder)("--literal-pathspecs", "ls-tree", "-z", root, "--", *paths).names
    entries = (entry.partition("\t") for entry in listing)
    return {path: facts.split()[2] for facts, _, path in entries if facts.split()[1] == "tree"}


def _empty(like: str) -> str:
    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"tree 0\0").hexdigest()
