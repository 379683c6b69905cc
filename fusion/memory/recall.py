"""As much of a memory as a prompt has room for."""

import re
from collections.abc import Iterable
from contextlib import suppress

from fusion.errors import FusionError
from fusion.memory import memory, names
from fusion.memory.passages import Passage
from fusion.store.projects import Project

BUDGET = 2_400


def digest(project: Project, budget: int) -> str:
    """Long-term memory first, then the newest notes, cut to `budget` characters. Empty if there is none to be had."""
    text = ""
    with suppress(FusionError):
        found = memory.of(project)
        for name in names.recalled(found.files()):
            if len(text) >= budget:
                break
            with suppress(FusionError):
                if content := found.read(name).strip():
                    text += f"[{name}]\n{content}\n\n"
    return text[: max(budget, 0)].rstrip()


def fitted(found: Iterable[Passage], budget: int = BUDGET) -> str:
    """Whole passages, each once and with its source, in their order for as long as they fit."""
    text, seen = "", set()
    for each in found:
        entry = inert(f"[{each.source}] {each.text}\n")
        if each.text not in seen and len(text) + len(entry) <= budget:
            text += entry
            seen.add(each.text)
    return text.rstrip()


def inert(text: str) -> str:
    """Unable to close the tag that a prompt puts around it."""
    return re.sub(r"<(?=/?project-notes)", "&lt;", text, flags=re.IGNORECASE)
