"""A memory's folder, reached by descriptor, since a repository can put a link at any part of its path."""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from fusion.memory import names
from fusion.memory.backends.protocol import OverQuota, Root, Unavailable

LARGEST_READ = 2_000_000

_DRAFT = ".draft"


@dataclass(frozen=True)
class Folder:
    descriptor: int

    def stamps(self) -> dict[str, str]:
        """For each file that is not empty, something that changes whenever it does."""
        with os.scandir(self.descriptor) as entries:
            found = {}
            for entry in entries:
                with suppress(FileNotFoundError):  # An editor is replacing it.
                    if names.is_valid(entry.name) and entry.is_file(follow_symlinks=False):
                        facts = entry.stat(follow_symlinks=False)
                        if facts.st_size:
                            found[entry.name] = f"{facts.st_ino} {facts.st_size} {facts.st_ctime_ns}"
            return found

    def read(self, name: str) -> bytes:
        with suppress(FileNotFoundError), ExitStack() as stack:
            stack.callback(os.close, descriptor := self._open(name, os.O_RDONLY))
            if not stat.S_ISREG((facts := os.fstat(descriptor)).st_mode):
                raise Unavailable(f"{name} is not an ordinary file. Move it away.")
            if facts.st_size > LARGEST_READ:
                raise OverQuota(f"{name} has more than {LARGEST_READ:,} bytes. Shorten it in an editor.")
            return stack.enter_context(os.fdopen(descriptor, "rb", closefd=False)).read()
        return b""

    def replace(self, name: str, data: bytes, was: bytes) -> bool:
        """Unless it no longer holds `was`. That is checked last, since reaching the disk takes a while."""
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)  # Against Fusion's other threads and processes, until it closes.
        with suppress(FileNotFoundError):
            os.unlink(_DRAFT, dir_fd=self.descriptor)
        with os.fdopen(self._open(_DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as draft:
            with suppress(FileNotFoundError):
                os.fchmod(draft.fileno(), os.stat(name, dir_fd=self.descriptor, follow_symlinks=False).st_mode & 0o777)
            draft.write(data)
            draft.flush()
            os.fsync(draft.fileno())
        if self.read(name) != was:
            os.unlink(_DRAFT, dir_fd=self.descriptor)
            return False
        os.rename(_DRAFT, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
        return True

    def hide_from_git(self) -> None:
        """An ignore file that covers itself needs no change outside the folder, and hides nothing there."""
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)
        with (
            suppress(FileExistsError),
            os.fdopen(self._open(".gitignore", os.O_WRONLY | os.O_CREAT | os.O_EXCL), "w") as file,
        ):
            file.write("*\n")

    def _open(self, name: str, flags: int) -> int:
        """It never waits, as opening a pipe would."""
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=self.descriptor)


@contextmanager
def opened(root: Root, *, making: bool = False) -> Iterator[Folder | None]:
    """None if there is none yet. The system's errors, from the block too, become sentences."""
    try:
        with ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(root.base, os.O_DIRECTORY))
            for part in root.inside.parts:
                if making:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=descriptor)
                elif not os.access(part, os.F_OK, dir_fd=descriptor, follow_symlinks=False):
                    yield None
                    return
                stack.callback(os.close, descriptor := os.open(part, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor))
            yield Folder(descriptor)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise OverQuota(f"The disk of {root.path} is full. Free some space.") from error
        if error.errno in (errno.ELOOP, errno.ENOTDIR):
            problem = f"{error.filename} is a link or not a folder, and links are never followed. Move it away"
        else:
            problem = str(error.strerror)
        raise Unavailable(f"The memory in {root.path} cannot be used: {problem}.") from error
