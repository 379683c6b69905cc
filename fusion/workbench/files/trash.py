"""Deleted files wait in the data folder. Under refs/fusion/ agents could read them, and they may be private."""

import errno
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from fusion.errors import NotFound
from fusion.repo import worktree
from fusion.workbench.files import paths
from fusion.workbench.files.writing import changing
from fusion.workbench.spots import Spot

DAYS_KEPT = 30


@dataclass(frozen=True)
class Deleted:
    id: str
    path: str

    @property
    def at(self) -> float:
        return int(self.id) / 1e9


def delete(spot: Spot, path: str) -> Deleted:
    _forget_old(spot)
    deleted = Deleted(str(time.time_ns()), paths.tidy(path))
    box = _bin(spot) / deleted.id
    with changing(spot, "deleted", path), paths.reach(spot, path) as handle:
        handle.stat()
        box.mkdir(parents=True)
        (box / "path").write_bytes(deleted.path.encode())
        try:
            os.rename(handle.name, box / "item", src_dir_fd=handle.folder)
        except OSError as error:
            shutil.move(_on_another_disk(spot, path, error), box / "item")
    return deleted


def restore(spot: Spot, deleted_id: str) -> Deleted:
    if not (deleted := next((each for each in recent(spot) if each.id == deleted_id), None)):
        raise NotFound("That is no longer among the deleted files.", "FILE_NOT_FOUND")
    box = _bin(spot) / deleted.id
    with changing(spot, "restored", deleted.path), paths.reach(spot, deleted.path, making_folders=True) as handle:
        handle.require_free()
        try:
            os.rename(box / "item", handle.name, dst_dir_fd=handle.folder)
        except OSError as error:
            shutil.move(box / "item", _on_another_disk(spot, deleted.path, error))
        worktree.delete(box)
    return deleted


def recent(spot: Spot) -> list[Deleted]:
    """Newest first."""
    boxes = sorted((box for box in _bin(spot).glob("[0-9]*") if os.path.lexists(box / "item")), reverse=True)
    return [Deleted(box.name, (box / "path").read_bytes().decode()) for box in boxes]


def _on_another_disk(spot: Spot, path: str, error: OSError) -> Path:
    """Copying goes by path, which is safe only in the checkout. A worktree is on the data folder's disk."""
    if error.errno != errno.EXDEV or spot.task:
        raise error
    return spot.folder.joinpath(*map(os.fsdecode, paths.names(path)))


def _forget_old(spot: Spot) -> None:
    for box in _bin(spot).parent.glob("*/[0-9]*"):
        if Deleted(box.name, "").at < time.time() - DAYS_KEPT * 86400:
            worktree.delete(box)


def _bin(spot: Spot) -> Path:
    return spot.project.folder / "deleted" / (spot.task.id.lower() if spot.task else "checkout")
