"""Finding tasks by their words."""

import re

from peewee import SQL, Node

from fusion.errors import BadInput
from fusion.tasks.models import Task

LONGEST_QUERY = 500

# The index knows whole words. Scripts written without spaces, and bare symbols, are looked for inside the text.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def matching(query: str) -> list[Node]:
    """Conditions that hold for tasks with every word of `query` in their id, title or description."""
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"A search can be at most {LONGEST_QUERY} characters.")
    conditions: list[Node] = []
    phrases = []
    for word in query.replace("\0", " ").split():
        if re.fullmatch(r"fn-\d+", word, re.IGNORECASE):
            conditions.append(Task.id == word.upper())
        elif _UNSPACED.search(word) or not any(map(str.isalnum, word)):
            conditions.append(Task.title.contains(word) | Task.description.contains(word))
        else:
            phrases.append('"{}"*'.format(word.replace('"', '""')))
    if phrases:
        found = SQL("(SELECT rowid FROM task_words WHERE task_words MATCH ?)", [" ".join(phrases)])
        conditions.append((Task.number + 0).in_(found))  # `+ 0` keeps the planner on the board's index.
    return conditions
