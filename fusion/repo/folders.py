"""Completing the path of a folder on this machine, as a person types it."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

MOST_OFFERED = 50
MOST_READ = 20_000  # Entries of one folder, since this runs at every pause in typing.


def completions(typed: str) -> list[str]:
    """They keep the spelling of what was typed, such as ~, since a browser offers only those that contain it."""
    parent, slash, start = typed.rpartition("/")
    if not typed.startswith(("/", "~/")):
        return []
    names = []
    with suppress(OSError, ValueError), os.scandir(Path(parent + slash).expanduser()) as entries:
        names = [each.name for each in islice(entries, MOST_READ) if _completes(each, start)]
    return [parent + slash + name for name in sorted(names, key=str.casefold)[:MOST_OFFERED]]


def _completes(entry: os.DirEntry[str], start: str) -> bool:
    is_shown = entry.name.isprintable() and (start.startswith(".") or not entry.name.startswith("."))
    with suppress(OSError):  # A link may go round in a circle.
        return is_shown and entry.name.casefold().startswith(start.casefold()) and entry.is_dir()
    return False
