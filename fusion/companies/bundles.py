"""A package's files by their paths, from a folder, an archive or one file. Nothing is ever unpacked to disk."""

import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from fusion.errors import BadInput
from fusion.harness.skills.folders import is_shown
from fusion.text import one_line

LARGEST = 100_000_000  # Unpacked, in all.
MOST_FILES = 20_000

Files = dict[str, bytes]
_Member = tuple[str, int, Callable[[], IO[bytes] | None]]

_TARS = (".tar", ".tgz", ".gz", ".bz2", ".xz")


def from_path(path: Path) -> Files:
    """A COMPANY.md stands for its folder."""
    path = path.parent if path.name.upper() == "COMPANY.MD" and path.is_file() else path
    try:
        if path.is_dir():
            return _gathered(_in_folder(path.resolve()))
        with path.open("rb") as file:
            return from_upload(f"{path.resolve().parent.name}/{path.name}", file.read(LARGEST + 1))
    except OSError as error:
        raise BadInput(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def from_upload(name: str, data: bytes) -> Files:
    """The name's ending tells an archive from a Markdown file."""
    _check(1, len(data))
    try:
        if name.lower().endswith(".zip"):
            return _gathered(_in_zip(zipfile.ZipFile(io.BytesIO(data))))
        if name.lower().endswith(_TARS):
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                return _gathered(_in_tar(archive))
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError) as error:
        raise BadInput(f"The archive is damaged or locked: {one_line(str(error))}.", "BAD_ARCHIVE") from None
    if not name.lower().endswith(".md"):
        raise BadInput("A package is a folder, a .zip, a .tar that may be compressed, or one .md file.")
    return {"/".join(filter(is_shown, name.split("/"))): data}


def from_picked_folder(files: Iterable[tuple[str, IO[bytes]]]) -> Files:
    """As a browser sends one: each file under its path, which starts with the folder's name. That may be hidden."""
    return _gathered(
        (re.sub(r"^\.(?=\w)", "", name), file.seek(0, os.SEEK_END), partial(_rewound, file)) for name, file in files
    )


def zipped(files: Files) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in sorted(files.items()):
            archive.writestr(path, data)
    return buffer.getvalue()


def save(files: Files, path: Path) -> None:
    """As a .zip or a folder. Nothing is overwritten."""
    try:
        if path.suffix.lower() == ".zip":
            with path.open("xb") as file:
                file.write(zipped(files))
            return
        if path.exists() and any(path.iterdir()):
            raise BadInput(f"{path} is not empty. Name a new folder.")
        for name, data in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    except OSError as error:
        raise BadInput(f"{error.filename or path} cannot be written: {error.strerror}.") from None


def _gathered(members: Iterable[_Member]) -> Files:
    files, total = Files(), 0
    for number, (name, size, opened) in enumerate(members, 1):
        _check(number, total := total + size)
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        if name.startswith(("/", "\\")) or ".." in parts or name[1:2] == ":":
            raise BadInput(f"Nothing was imported: the package's path {one_line(name)} leads out of it.", "UNSAFE_PATH")
        if is_shown(path := "/".join(parts)) and parts[0] != "__MACOSX" and (file := opened()):
            with file:
                files[path] = file.read(size)
    return files


def _in_folder(root: Path) -> Iterator[_Member]:
    """Links are not followed, since one could bring in any file of the user's."""
    for folder, below, names in os.walk(root):
        below[:] = sorted(filter(is_shown, below))
        for path in (Path(folder, name) for name in sorted(names)):
            if stat.S_ISREG((found := path.lstat()).st_mode):
                yield str(path.relative_to(root.parent)).lstrip("."), found.st_size, partial(io.FileIO, path)


def _in_zip(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for each in archive.infolist():
        is_file = not (each.is_dir() or stat.S_ISLNK(each.external_attr >> 16))
        yield each.filename, each.file_size, partial(archive.open, each) if is_file else lambda: None


def _in_tar(archive: tarfile.TarFile) -> Iterator[_Member]:
    for each in archive:
        yield each.name, each.size, partial(archive.extractfile, each) if each.isfile() else lambda: None


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def _check(count: int, size: int) -> None:
    if count > MOST_FILES or size > LARGEST:
        raise BadInput(f"A package can have {MOST_FILES:,} files and {LARGEST // 10**6} MB.", "TOO_LARGE")
