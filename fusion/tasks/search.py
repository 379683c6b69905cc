"""Finding tasks by their words."""

import re
import unicodedata

from peewee import Node

from fusion.errors import BadInput
from fusion.store.projects import Project
from fusion.tasks import word_index
from fusion.tasks.models import Task

LONGEST_QUERY = 500
LEAST_LIKENESS = 0.6
MOST_SIMILAR = 3
MOST_CANDIDATES = 40
MOST_TERMS = 12

# The index knows whole words. Scripts written without spaces, and bare symbols, are looked for inside the text.
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ies|ed|es|(?<!s)s|e|y)$")
FILLER = frozenset(
    re.findall(
        r"\w+",
        """a add allow also an and are as at be but by can do does fix for from has have if in into is it its let make
        more my need new no not of on or our please should so support that the their then there this to up use we when
        which will with you""",
    )
)


def matching(query: str) -> list[Node]:
    """Conditions that hold for tasks with every word of `query` in their id, title or description."""
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"A search can be at most {LONGEST_QUERY} characters.")
    conditions: list[Node] = []
    phrases = []
    for word in query.replace("\0", " ").split():
        if re.fullmatch(r"fn-\d+", word, re.IGNORECASE):
            conditions.append(Task.id == word.upper())
        elif UNSPACED.search(word) or not any(map(str.isalnum, word)):
            conditions.append(Task.title.contains(word) | Task.description.contains(word))
        else:
            phrases.append(word)
    if phrases:
        conditions.append(word_index.having(phrases))
    return conditions


def similar(project: Project, text: str) -> list[Task]:
    """Tasks that `text` may be a duplicate of, the likeliest first. The index finds them; shared words judge them."""
    whole = _stems(text)
    if len(whole) < 2:
        return []
    asked = [set(whole), set(_stems(text.lstrip().partition("\n")[0]))]
    scored = [
        (
            max(_likeness(ours, set(_stems(theirs))) for ours in asked for theirs in (task.headline, task.description)),
            task,
        )
        for task in word_index.likeliest(project, whole[:MOST_TERMS], MOST_CANDIDATES)
    ]
    scored.sort(key=lambda each: (-each[0], -each[1].number))
    return [task for likeness, task in scored[:MOST_SIMILAR] if likeness >= LEAST_LIKENESS]


def _stems(text: str) -> list[str]:
    """The telling words of its start, each once, without case, accents or English endings."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text[:LONGEST_QUERY].lower()))
    words = re.findall(r"[^\W_]{2,}|\d", unicodedata.normalize("NFC", plain))
    return list(dict.fromkeys(_ENDING.sub("", word) for word in words if word not in FILLER))


def _likeness(ours: set[str], theirs: set[str]) -> float:
    """One word in common is chance."""
    shared = len(ours & theirs)
    return 2 * shared / (len(ours) + len(theirs)) if shared > 1 else 0
