"""A memory and its verbs, whichever backend holds it. None of them may be called inside a transaction."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fusion.errors import BadInput, NotFound
from fusion.memory import backends, names, passages
from fusion.memory.backends import database
from fusion.memory.backends.protocol import Changed, ReadOnly, Root, Unavailable
from fusion.memory.models import MemoryVersion
from fusion.memory.passages import Passage
from fusion.store import events, settings
from fusion.store.database import postgres, transaction
from fusion.store.projects import Project
from fusion.tasks import configuration
from fusion.tasks.search import FILLER, LONGEST_QUERY, UNSPACED

VERSIONS_KEPT = 200  # Of each file.
LONGEST_NOTE = 5_000
MOST_WORDS = 32
MOST_TRIES = 20


class Memory:
    def __init__(self, root: Root, backend: str, project_id: int | None) -> None:
        self.root, self.backend_name, self.project_id = root, backend, project_id
        self.backend = backends.named(backend, root, project_id)

    def files(self) -> list[str]:
        return self.backend.names()

    def read(self, name: str = names.LONG_TERM) -> str:
        return self.backend.read(names.checked(name))

    def search(self, query: str, limit: int = 20) -> list[Passage]:
        if len(query) > LONGEST_QUERY:
            raise BadInput(f"A search can be at most {LONGEST_QUERY} characters.")
        return self.about(query, limit)

    def about(self, text: str, limit: int) -> list[Passage]:
        """The passages that have most to do with the start of a text of any length."""
        words = _telling_words(text[:4000])
        return self.backend.search(words, limit) if words else []

    def save(self, name: str, text: str, version: str | None = None, by: str = "an edit") -> str:
        """With the `version` that was read, it refuses to replace any other. Returns the text as stored."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

        def replaced(now: str) -> str:
            if version not in (None, version_of(now)) and now != text:
                raise Changed(name)
            return text

        return self.change(name, replaced, by)

    def note(self, text: str, at: float | None = None) -> str:
        """Add a line to a day's notes, unless they have it. Returns the file's name."""
        if not 0 < len(passages.flat(text)) <= LONGEST_NOTE:
            raise BadInput(f"A note has from 1 to {LONGEST_NOTE:,} characters.")
        day = time.strftime("%Y-%m-%d", time.localtime(at))
        self.change(f"{day}.md", lambda now: passages.with_items(now, f"# {day}", [text]), "a note")
        return f"{day}.md"

    def change(self, name: str, changed: Callable[[str], str], by: str) -> str:
        """If someone else writes first, `changed` is applied again, to what they wrote."""
        self.require_writable()
        for _ in range(MOST_TRIES):
            new = changed(old := self.read(name))
            with suppress(Changed):
                if new != old:
                    self._write(name, new, old, by)
                return new
        raise Changed(name)

    def require_writable(self) -> None:
        if not self.backend.writable:
            raise ReadOnly(f"The memory backend {self.backend_name} is read-only. Choose another (memoryBackend).")

    def versions(self, name: str) -> list[MemoryVersion]:
        """The newest first, without their texts."""
        facts = [field for field in MemoryVersion._meta.sorted_fields if field.name != "text"]
        found = MemoryVersion.select(*facts).where(MemoryVersion.memory == self.root.key, MemoryVersion.file == name)
        return list(found.order_by(MemoryVersion.id.desc()))

    def version(self, version_id: int) -> MemoryVersion:
        found = MemoryVersion.with_id(version_id) if version_id < 2**63 else None
        if not found or found.memory != self.root.key:
            raise NotFound(f"This memory has no earlier version {version_id}.", "VERSION_NOT_FOUND")
        return found

    def restore(self, version_id: int, version: str | None = None) -> MemoryVersion:
        earlier = self.version(version_id)
        self.save(earlier.file, earlier.text, version, "a restore")
        return earlier

    def _write(self, name: str, new: str, old: str, by: str) -> None:
        """The version before is committed first, so that no crash can lose it. A note's line replaces nothing."""
        kept = None
        if old and not (by == "a note" and new.startswith(old.rstrip())):
            with transaction():
                kept = MemoryVersion.create(memory=self.root.key, file=name, replaced_by=by, size=len(old), text=old)
        try:
            self.backend.write(name, new, old)
        except Exception:
            with transaction():
                MemoryVersion.delete().where(MemoryVersion.id == (kept.id if kept else 0)).execute()
            raise
        with transaction():
            oldest = [each.id for each in self.versions(name)[VERSIONS_KEPT:]]
            MemoryVersion.delete().where(MemoryVersion.id.in_(oldest)).execute()
            events.record("memory:changed", f"The memory's {name} was changed by {by}.", self.project_id, file=name)


def of(project: Project, chosen: settings.Settings | None = None) -> Memory:
    return Memory(root_of(project), (chosen or settings.of(project)).memory_backend or "file", project.id)


def root_of(project: Project) -> Root:
    return Root(f"project-{project.id}", Path(project.path), Path(".fusion/memory"), project.folder / "memory")


def take_in(project: Project) -> None:
    """A checkout's memory files, once the board is on PostgreSQL. The caller holds the transaction."""
    if postgres() and project.is_at_home:
        with suppress(Unavailable):
            database.take_in(root_of(project))


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _telling_words(text: str) -> list[str]:
    """Text in a script without spaces gives its overlapping pairs of characters."""
    words = []
    for word in re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower()):
        if UNSPACED.search(word):
            words += [word[at : at + 2] for at in range(max(len(word) - 1, 1))]
        elif len(word) > 1 and word not in FILLER:
            words.append(word)
    return list(dict.fromkeys(words))[:MOST_WORDS]


configuration.ON_ADDED.append(take_in)
