"""The full-text index of tasks, which SQLite and PostgreSQL each have in a form of their own."""

import re
import unicodedata
from typing import Any

from peewee import SQL

from fusion.store.database import postgres
from fusion.store.projects import Project
from fusion.tasks.models import Task

_OURS = "project_id = {0} AND NOT deleted AND entered_for IS NULL"
_QUERY = "to_tsquery('simple', fusion_plain(%s))"


def having(phrases: list[str]) -> Any:
    """Tasks with every phrase. The last word of each may go on."""
    if postgres():
        asked = " & ".join(f"({' <-> '.join(_words(each))}:*)" for each in phrases)
        return Task.number.in_(SQL(f"(SELECT number FROM task_words WHERE words @@ {_QUERY})", [asked]))
    asked = " ".join('"{}"*'.format(each.replace('"', '""')) for each in phrases)
    # `+ 0` keeps the planner on the board's index.
    return (Task.number + 0).in_(SQL("(SELECT rowid FROM task_words WHERE task_words MATCH ?)", [asked]))


def likeliest(project: Project, stems: list[str], most: int) -> list[Task]:
    """Those with any of the stems, by the index's own ranking. A short one is no prefix, or it would match all."""
    if postgres():
        asked = " | ".join(stem + ":*" * (len(stem) > 2) for stem in stems)
        query = f"""SELECT number FROM task_words JOIN task USING (number), {_QUERY} AS asked
            WHERE words @@ asked AND {_OURS.format("%s")} ORDER BY ts_rank(words, asked, 1) DESC LIMIT %s"""
    else:
        asked = " OR ".join(f'"{stem}"' + "*" * (len(stem) > 2) for stem in stems)
        query = f"""SELECT number FROM task_words CROSS JOIN task ON number = task_words.rowid
            WHERE task_words MATCH ? AND {_OURS.format("?")} ORDER BY bm25(task_words, 3, 1) LIMIT ?"""
    return list(Task.select().where(Task.number.in_(SQL(f"({query})", [asked, project.id, most]))))


def _words(phrase: str) -> list[str]:
    """Only what no query can take for an operator."""
    return re.findall(r"(?:[^\W_]|[\u0300-\u0dff])+", unicodedata.normalize("NFC", phrase))
