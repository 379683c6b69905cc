"""Rows in the board's database, which every node can read. On PostgreSQL this stands in for plain files."""

import uuid

from fusion.memory import names
from fusion.memory.backends.files import Files, require_room
from fusion.memory.backends.protocol import Changed, Root
from fusion.memory.models import MemoryFile
from fusion.store.database import postgres, transaction


class Rows(Files):
    def read(self, name: str) -> str:
        found = MemoryFile.get_or_none(MemoryFile.memory == self.root.key, MemoryFile.name == name)
        return str(found.text) if found else ""

    def write(self, name: str, text: str, was: str) -> None:
        require_room(name, text)
        with transaction():
            if self.read(name) != was:
                raise Changed(name)
            _put(self.root, name, text)

    def _stamps(self) -> dict[str, str]:
        found = MemoryFile.select(MemoryFile.name, MemoryFile.stamp)
        return {
            each.name: each.stamp for each in found.where(MemoryFile.memory == self.root.key, MemoryFile.text != "")
        }


def usual(root: Root, *, writable: bool = True) -> Files:
    """A board that has come back from PostgreSQL keeps its memories where they are."""
    backend = Rows(root) if postgres() or _has_rows(root) else Files(root)
    backend.writable = writable
    return backend


def take_in(root: Root) -> int:
    """Copy a memory's files into the database, unless it is there already. The caller holds the transaction."""
    files = Files(root)
    found = [] if _has_rows(root) or not root.base.is_dir() else list(filter(names.is_valid, files.names()))
    for name in found:
        _put(root, name, files.read(name))
    return len(found)


def _has_rows(root: Root) -> bool:
    return bool(MemoryFile.select().where(MemoryFile.memory == root.key).exists())


def _put(root: Root, name: str, text: str) -> None:
    MemoryFile.delete().where(MemoryFile.memory == root.key, MemoryFile.name == name).execute()
    MemoryFile.insert(memory=root.key, name=name, stamp=uuid.uuid4().hex, text=text).execute()
