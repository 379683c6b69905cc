"""One task of a file, from the names and words that people and other tools use for its fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fusion.errors import BadInput
from fusion.tasks.models import Priority
from fusion.text import one_line

LONGEST_TITLE = 300

_NAMES = {  # Where a file has two names for one field, the earlier counts.
    "title": ("title", "summary", "name", "taskname", "tasktitle", "subject", "task", "todo", "item"),
    "description": ("description", "taskdescription", "details", "body", "notes", "note", "text", "content"),
    "priority": ("priority", "prio"),
    "needs": ("dependencies", "dependson", "dependency", "depends", "blockedby", "after"),
    "done": ("done", "completed", "complete", "checked"),
    "status": ("status", "state", "column"),
    "workflow": ("workflowid", "workflow"),
    "key": ("id", "key", "taskid", "issuekey", "number", "no", "#"),
}
_PRIORITIES = {
    Priority.LOW: ("low", "lowest", "minor", "trivial"),
    Priority.NORMAL: ("normal", "medium", "none", "nopriority", ""),
    Priority.HIGH: ("high", "major"),
    Priority.URGENT: ("urgent", "highest", "critical", "blocker"),
}
_YES = ("true", "yes", "y", "x", "1", "✓", "✔", "✅", "done", "closed", "completed", "complete", "resolved", "finished")
_NO = ("false", "no", "n", "0", "", "open", "todo", "new", "backlog", "triage", "inprogress", "inreview", "notstarted")
_UNFINISHED = ("queued", "running", "waiting", "paused", "failed")
_NOTHING = ("", "n/a", "none", "null", "—", "\N{EN DASH}")


@dataclass
class TaskRow:
    place: str
    """Where it is in the file, as in "row 3"."""
    title: str
    description: str
    priority: Priority = Priority.NORMAL
    done: bool = False
    key: str = ""
    workflow: str = ""
    needs: list[str] = field(default_factory=list)
    """As written. One entry may name several."""
    parts: list[int] = field(default_factory=list)
    """The indexes of the rows that are nested under it."""
    from_fusion: bool = False
    others: dict[str, object] = field(default_factory=dict)
    """What it has besides, by the file's own names. Its workflow says which of them mean something."""

    @property
    def headline(self) -> str:
        return self.title or one_line(self.description)


@dataclass
class Reading:
    rows: list[TaskRow] = field(default_factory=list)
    ignored: dict[str, None] = field(default_factory=dict)
    """The names of fields that were not read, in order."""
    odd_statuses: dict[str, None] = field(default_factory=dict)
    plain_items: int = 0

    def add(self, place: str, given: Mapping[str, object]) -> TaskRow:
        """`given` is by Fusion's names for the fields."""
        title, description = _text(place, given, "title"), _text(place, given, "description")
        if not (title or description):
            raise mistake(place, "It has neither a title nor a description.")
        if len(title) > LONGEST_TITLE or "\n" in title:
            title, description = "", f"{title}\n\n{description}".strip()
        row = TaskRow(place, title, description or title, _priority(place, _text(place, given, "priority")))
        row.key, row.done = _text(place, given, "key"), self._is_done(place, given)
        row.workflow, needs = _text(place, given, "workflow"), given.get("needs")
        written = (_text(place, {"dependency": each}, "dependency") for each in _as_list(needs))
        row.needs = [each for each in written if plain(each) not in _NOTHING]
        self.rows.append(row)
        return row

    def _is_done(self, place: str, given: Mapping[str, object]) -> bool:
        done, status = _text(place, given, "done"), _text(place, given, "status")
        if plain(done) not in (*_YES, *_NO):
            raise mistake(place, f"“{one_line(done, 40)}” does not say whether it is done. Write yes or no.")
        if plain(status) not in (*_YES, *_NO, *_UNFINISHED):
            self.odd_statuses[one_line(status, 40)] = None
        return plain(done) in _YES or plain(status) in _YES


def meanings(names: Iterable[str]) -> dict[str, str]:
    """For each field that a file has, the file's own name for it."""
    written = {plain(name): name for name in names}
    found = {meaning: [written[each] for each in known if each in written] for meaning, known in _NAMES.items()}
    return {meaning: matches[0] for meaning, matches in found.items() if matches}


def plain(word: str) -> str:
    return re.sub(r"[\s_.:*\ufeff-]", "", folded(word))


def folded(name: str) -> str:
    """The same however it was typed, and whether a spreadsheet wrote 1 or 1.0."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".0")


def mistake(place: str, problem: str) -> BadInput:
    return BadInput(f"{place.capitalize()}: {problem} Nothing was imported.", "BAD_ROW")


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _text(place: str, given: Mapping[str, object], name: str) -> str:
    value = given.get(name)
    if isinstance(value, list | dict):
        raise mistake(place, f"Its {name} must be text, and not a list or an object.")
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _priority(place: str, word: str) -> Priority:
    for priority, words in _PRIORITIES.items():
        if plain(word) in words:
            return priority
    raise mistake(place, f"“{one_line(word, 40)}” is not a priority. Write low, normal, high or urgent.")
