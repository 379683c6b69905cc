"""What passes between a node and the user: notices, flags, answers and documents."""

from collections.abc import Callable

from fusion.pipeline.run import Run
from fusion.pipeline.visit import Message
from fusion.store import events
from fusion.tasks import authoring, writings
from fusion.text import one_line

NOTICE = "task:notice"

ON_DOCUMENT: list[Callable[[Run, str, str], None]] = []  # Given a node's document, in the transaction that saves it.


def notify(run: Run, text: str) -> None:
    """Once for a visit, even if it is resumed."""
    task = run.task
    with run.attempt.transaction():
        if not any(each.data.get("visit") == task.visit for each in events.about(task.id, kind=NOTICE)):
            events.record(NOTICE, text, task.project_id, task.id, visit=task.visit)


def flag(run: Run, text: str) -> None:
    with run.editing() as task:
        task.flags = list(dict.fromkeys([*task.flags, one_line(text, 300)]))


def last_message(run: Run) -> Message:
    found = authoring.messages_after(run.task, 0)
    return Message(found[-1].id, found[-1].text, authoring.has_unread_comment(run.task)) if found else Message()


def read_document(run: Run, key: str) -> str | None:
    return writings.read(run.task, key).text if any(each.key == key for each in writings.of(run.task)) else None


def write_document(run: Run, key: str, text: str) -> None:
    with run.attempt.transaction():
        writings.write(run.task, key, text, author=run.task.node.id)
        for listener in ON_DOCUMENT:
            listener(run, key, text)
