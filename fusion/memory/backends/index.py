"""The full-text index of a folder. Each search first takes in the files that have changed, so nothing watches them."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from fusion.errors import FusionError
from fusion.memory import passages
from fusion.memory.backends.protocol import Unavailable
from fusion.memory.passages import Passage
from fusion.tasks.search import UNSPACED

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS file (name PRIMARY KEY, stamp);
CREATE TABLE IF NOT EXISTS passage (id INTEGER PRIMARY KEY, file, line, heading, text);
CREATE INDEX IF NOT EXISTS passage_file ON passage (file);
CREATE VIRTUAL TABLE IF NOT EXISTS word USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
"""
_BEST = """
SELECT file, line, heading, text FROM passage JOIN (
    SELECT rowid, rank FROM word WHERE word MATCH :words
    AND (:among = 'null' OR +rowid IN (SELECT id FROM passage WHERE file IN (SELECT value FROM json_each(:among))))
    ORDER BY rank + 0, rowid DESC LIMIT :limit
) AS best ON id = best.rowid ORDER BY rank, id DESC
"""


def search(
    cache: Path,
    stamps: dict[str, str],
    read: Callable[[str], str],
    words: list[str],
    limit: int,
    among: list[str] | None,
) -> list[Passage]:
    cache.mkdir(parents=True, exist_ok=True)
    query = " OR ".join(f'"{_spaced(word)}"{"*" * (len(word) > 3)}' for word in words)
    try:
        with closing(sqlite3.connect(cache / "index.db", timeout=30)) as index:
            index.executescript(_SCHEMA)
            _refresh(index, stamps, read)
            return [
                Passage(*row)
                for row in index.execute(_BEST, {"words": query, "limit": limit, "among": json.dumps(among)})
            ]
    except sqlite3.DatabaseError as error:
        (cache / "index.db").unlink(missing_ok=True)
        raise Unavailable(f"The memory's index could not be used ({error}). Search again to rebuild it.") from error


def _refresh(index: sqlite3.Connection, stamps: dict[str, str], read: Callable[[str], str]) -> None:
    known = dict(index.execute("SELECT name, stamp FROM file"))
    with index:
        for name in sorted({name for name, _ in known.items() ^ stamps.items()}):
            index.execute("DELETE FROM word WHERE rowid IN (SELECT id FROM passage WHERE file = ?)", [name])
            index.execute("DELETE FROM passage WHERE file = ?", [name])
            index.execute("DELETE FROM file WHERE name = ?", [name])
            if name in stamps:
                index.execute("INSERT INTO file VALUES (?, ?)", [name, stamps[name]])
                with suppress(FusionError):  # One file that cannot be read should not hide the others.
                    for each in passages.short(name, read(name)):
                        _add(index, each)


def _add(index: sqlite3.Connection, passage: Passage) -> None:
    row = index.execute("INSERT INTO passage VALUES (NULL, :file, :line, :heading, :text)", vars(passage)).lastrowid
    index.execute("INSERT INTO word (rowid, text) VALUES (?, ?)", [row, _spaced(f"{passage.heading} {passage.text}")])


def _spaced(text: str) -> str:
    """In scripts that are written without spaces, each character counts as a word."""
    return UNSPACED.sub(r" \g<0> ", text)
