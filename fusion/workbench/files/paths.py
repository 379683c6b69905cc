"""Reaching a file by descriptor, one name at a time, so that no link is followed however late it was put there."""

import errno
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from fusion.errors import BadInput, FusionError, NotFound, WrongState
from fusion.text import one_line
from fusion.workbench.spots import Spot

DEEPEST = 100

_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")
_NEEDS_ESCAPE = re.compile(rb"\\(?=x[0-9a-f]{2})|[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class Handle:
    """A name in an open folder. The spot itself is `.`."""

    folder: int
    name: bytes

    def stat(self) -> os.stat_result:
        return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)

    def open(self, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        """It never waits, as opening a pipe would."""
        return os.open(self.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode, dir_fd=self.folder)

    @contextmanager
    def entered(self) -> Iterator[int]:
        folder = self.open(os.O_DIRECTORY)
        try:
            yield folder
        finally:
            os.close(folder)

    def require_free(self) -> None:
        with suppress(FileNotFoundError):
            self.stat()
            raise FileExistsError

    def move_to(self, other: "Handle") -> None:
        os.rename(self.name, other.name, src_dir_fd=self.folder, dst_dir_fd=other.folder)


@contextmanager
def reach(spot: Spot, path: str, *, making_folders: bool = False) -> Iterator[Handle]:
    """The system's errors, from the block too, become sentences about `path`."""
    *folders, last = names(path) or [b"."]
    try:
        with ExitStack() as stack:
            folder = os.open(spot.folder, os.O_DIRECTORY | (os.O_NOFOLLOW if spot.task else 0))
            stack.callback(os.close, folder)
            for name in folders:
                if making_folders:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                folder = stack.enter_context(Handle(folder, name).entered())
            yield Handle(folder, last)
    except OSError as error:
        raise _explained(error, one_line(path) or "The folder") from error


def names(path: str) -> list[bytes]:
    found = [name for name in on_disk(path).split(b"/") if name not in (b"", b".")]
    if on_disk(path).startswith(b"/") or b".." in found or b"\0" in on_disk(path):
        raise BadInput("Give a path inside the folder, without `..` or a leading slash.", "OUTSIDE")
    if any(is_git_folder(os.fsdecode(name)) for name in found):
        raise BadInput("Git's own folder cannot be opened or changed here.", "GIT_FOLDER")
    if len(found) > DEEPEST:
        raise BadInput(f"A path may be {DEEPEST} folders deep.")
    return found


def tidy(path: str) -> str:
    return written(b"/".join(names(path)))


def written(path: bytes) -> str:
    r"""As text that survives a page and a form: control characters and bytes that are not UTF-8 read `\xff`."""
    return _NEEDS_ESCAPE.sub(lambda found: b"\\x%02x" % found[0][0], path).decode(errors="backslashreplace")


def on_disk(path: str) -> bytes:
    return _ESCAPE.sub(lambda found: bytes([int(found[1], 16)]), path.encode())


def is_git_folder(name: str) -> bool:
    """macOS ignores case, and some of its file systems ignore invisible characters."""
    return "".join(each for each in name if unicodedata.category(each) != "Cf").lower() == ".git"


def _explained(error: OSError, path: str) -> FusionError:
    if isinstance(error, FileNotFoundError):
        return NotFound(f"There is no {path} here.", "FILE_NOT_FOUND")
    if isinstance(error, FileExistsError):
        return WrongState(f"{path} already exists. Choose another name.", "FILE_EXISTS")
    if error.errno in (errno.ELOOP, errno.ENOTDIR):
        return BadInput(f"{path} leads through a link or a file. Links are never followed.", "NOT_FOLLOWED")
    return BadInput(f"{path}: {error.strerror}.", "FILE_ERROR")
