"""Fusion runs only its own copy of a plugin, taken when the user installs or reloads it.

So a change to the folder, as by a task that lands there, runs no code, and a reload that fails has a version to keep.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fusion.errors import BadInput, NotFound
from fusion.plugins import manifest
from fusion.plugins.models import Plugin
from fusion.resources import CONFIG
from fusion.store.home import home
from fusion.text import listed, one_line

EXAMPLES = CONFIG / "plugins"
ENTRY_POINTS = "fusion.plugins"
MODULE = "plugin"
MOST_FILES = 2000
MOST_BYTES = 50_000_000
_LEFT_OUT = ("__pycache__", "node_modules", "venv", "build", "dist")


def on_offer() -> list[str]:
    """Sources that can be installed by name. Listing them runs none of their code."""
    return [*_examples(), *(f"package:{name}" for name in sorted(_entry_points().names))]


def source_named(given: str) -> str:
    """A folder's absolute path, `example:NAME` or `package:NAME`."""
    given = given.strip()
    found = [each for each in on_offer() if given in (each, each.partition(":")[2])]
    folder = Path(os.path.realpath(os.path.expanduser(given.replace("\0", ""))))  # noqa: PTH111 - it cannot raise
    folder = folder.parent if folder.name in (manifest.FILE, f"{MODULE}.py") else folder
    if given and os.path.isdir(folder):  # noqa: PTH112 - nor can this
        found.append(str(folder))
    if not found:
        named = f"Give a folder's path, or one of {listed(on_offer(), 20)}."
        raise NotFound(f"There is no plugin at {one_line(given, 200)}. {named}", "PLUGIN_NOT_FOUND")
    if found[1:]:
        raise BadInput(f"{given} could be {listed(found)}. Give one of these.")
    return found[0]


def folder_of(source: str) -> Path:
    kind, _, name = source.partition(":")
    if kind != "package":
        return EXAMPLES / name if kind == "example" else Path(source)
    entry = next(iter(_entry_points().select(name=name)), None)
    top, *inner = entry.module.split(".") if entry else [""]
    if not (spec := top and find_spec(top)) or not spec.submodule_search_locations:
        raise BadInput(f"No installed package has the entry point {name}, naming a package. Install it beside Fusion.")
    return Path(spec.submodule_search_locations[0], *inner)


def take(source: str) -> str:
    """Returns the digest by which the copy is found."""
    folder = folder_of(source)
    manifest.read(folder)
    if not (folder / f"{MODULE}.py").is_file():
        raise BadInput(f"{folder} has no {MODULE}.py, which is where a plugin's code begins.")
    _root().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_root()) as scratch:
        draft, digest = Path(scratch, "draft"), hashlib.sha256()
        try:
            for name, content in _files(folder):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
                shutil.copymode(folder / name, draft / name)
                digest.update(b"%s\0%d\0%s" % (bytes(name), len(content), content))
        except OSError as error:
            raise BadInput(f"Cannot copy {error.filename}: {error.strerror}.") from None
        with suppress(OSError):  # The same copy is there already.
            draft.rename(at(digest.hexdigest()[:20]))
    return digest.hexdigest()[:20]


def at(digest: str) -> Path:
    """An imported board can hold any text there, so it is never taken for a path."""
    return _root() / (digest if re.fullmatch("[0-9a-f]{20}", digest) else "none")


def is_here(digest: str, source: str) -> bool:
    """A copy that is missing is taken again if the source is Fusion's own example, with the very same files."""
    if not at(digest).is_dir() and source in _examples():
        discard(take(source))
    return at(digest).is_dir()


def discard(*digests: str) -> None:
    """Those that no project uses."""
    for digest in filter(None, digests):
        if not Plugin.select().where((Plugin.digest == digest) | (Plugin.candidate == digest)).exists():
            shutil.rmtree(at(digest), ignore_errors=True)


def _root() -> Path:
    return home() / "plugins"


def _examples() -> list[str]:
    return [f"example:{each.parent.name}" for each in sorted(EXAMPLES.glob(f"*/{manifest.FILE}"))]


def _files(folder: Path) -> Iterator[tuple[Path, bytes]]:
    count, room = 0, MOST_BYTES
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if not each.startswith(".") and each not in _LEFT_OUT)
        for path in (Path(parent, each) for each in sorted(names) if not each.startswith(".")):
            if path.is_file():
                count, room = count + 1, room - path.stat().st_size
                if count > MOST_FILES or room < 0:
                    raise BadInput(
                        f"A plugin can have {MOST_FILES:,} files and {MOST_BYTES:,} bytes. {folder} is over."
                    )
                yield path.relative_to(folder), path.read_bytes()


def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINTS)
