"""Saving, creating and renaming. None of them replaces anything that the person has not seen."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from fusion.errors import BadInput, WrongState
from fusion.inputs import Input
from fusion.store import events
from fusion.store.events import Area
from fusion.workbench import by_hand
from fusion.workbench.by_hand import Edit
from fusion.workbench.files import paths, reading, text
from fusion.workbench.files.paths import Handle
from fusion.workbench.files.reading import LARGEST_TEXT, Contents
from fusion.workbench.spots import Spot


class Saving(Input):
    text: str
    version: str


class Naming(Input):
    name: str


class ChangedMeanwhile(WrongState):
    code = "FILE_CHANGED"

    def __init__(self, message: str, version: str | None = None) -> None:
        super().__init__(message)
        self.version = version


def save(spot: Spot, path: str, saving: Saving) -> tuple[str, Edit]:
    """Returns the file's new version."""
    with changing(spot, "saved", path) as edit, paths.reach(spot, path) as handle:
        old = _unchanged(handle, saving.version)
        data = text.in_the_manner_of(old.data, saving.text)
        if len(data) > LARGEST_TEXT or b"\0" in data:
            raise BadInput(f"The editor saves text of up to {LARGEST_TEXT:,} bytes, without NUL characters.")
        draft = replace(handle, name=f".fusion-{secrets.token_hex(6)}".encode())
        try:
            with os.fdopen(draft.open(os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(data)
                file.flush()
                os.fchmod(file.fileno(), stat.S_IMODE(handle.stat().st_mode))
                os.fsync(file.fileno())
            _unchanged(handle, saving.version)  # Again, since reaching the disk takes a while.
            draft.move_to(handle)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft.name, dir_fd=draft.folder)
    return Contents(data).version, edit


def create(spot: Spot, path: str) -> Edit:
    """An empty file, or a folder if the path ends in a slash."""
    with changing(spot, "created", path) as edit, paths.reach(spot, path, making_folders=True) as handle:
        if path.endswith("/"):
            os.mkdir(handle.name, dir_fd=handle.folder)
        else:
            os.close(handle.open(os.O_WRONLY | os.O_CREAT | os.O_EXCL))
    return edit


def rename(spot: Spot, path: str, new_path: str) -> Edit:
    if paths.tidy(new_path).startswith(f"{paths.tidy(path)}/"):
        raise BadInput(f"{paths.tidy(path)} cannot be moved into itself.")
    with changing(spot, "renamed", path, new_path) as edit, paths.reach(spot, path) as old:
        old.stat()
        with paths.reach(spot, new_path, making_folders=True) as new:
            new.require_free()
            old.move_to(new)
    return edit


@contextmanager
def changing(spot: Spot, verb: str, *given: str) -> Iterator[Edit]:
    touched = [paths.tidy(path) for path in given]
    if not all(touched):
        raise BadInput("Name a file or a folder.")
    sentence = f"{verb.capitalize()} {' to '.join(touched)}"
    with by_hand.editing(spot, f"{sentence} by hand") as edit:
        yield edit
        events.audit(Area.FILE, verb, sentence, paths=touched, folder=str(spot.folder))


def _unchanged(handle: Handle, version: str) -> Contents:
    name = paths.written(handle.name)
    try:
        now = reading.contents_at(handle)
    except FileNotFoundError:
        raise ChangedMeanwhile(f"{name} has been deleted or moved since you opened it.") from None
    if now.unreadable:
        raise ChangedMeanwhile(f"{name} is not UTF-8 text of up to {LARGEST_TEXT:,} bytes, so it cannot be edited.")
    if now.version != version:
        raise ChangedMeanwhile(f"{name} has changed since you opened it.", now.version)
    return now
