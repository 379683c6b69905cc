"""The message that a task lands with."""

from fusion.tasks.models import Task
from fusion.text import clipped, one_line, printable

TRAILER = "Fusion-Task-Id"


def draft(task: Task) -> str:
    subject = one_line(task.context.get("subject", ""), 200) or task.headline
    body = printable(clipped(task.context.get("summary", ""), 5000)).strip()
    # Words of an agent or a user must not pass for the trailer of another task.
    parts = (part.replace(f"{TRAILER}:", TRAILER) for part in (subject, body) if part)
    return "\n\n".join([*parts, _trailer(task)]) + "\n"


def final(task: Task, member: str = "") -> str:
    """As the commit hooks left it, if they saw this draft. In a workspace, each member has its own."""
    message, hooked = draft(task), task.context.get("hooked", {})
    if hooked.get("draft") != message or not (edited := str(hooked["messages"].get(member, "")).strip()):
        return message
    return f"{edited}\n" if _trailer(task) in edited.splitlines() else f"{edited}\n\n{_trailer(task)}\n"


def _trailer(task: Task) -> str:
    return f"{TRAILER}: {task.id}"
