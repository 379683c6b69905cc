"""Which of a task's commits the user last saw."""

from peewee import CharField, ForeignKeyField

from fusion.store.database import Row, transaction
from fusion.tasks.models import Task


class Look(Row):
    task = ForeignKeyField(Task, primary_key=True)
    head = CharField()
    before = CharField(null=True)  # The look before it, so that opening the news does not make it old.


def note(task: Task, head: str) -> None:
    with transaction():
        if not (look := Look.get_or_none(Look.task == task)):
            Look.create(task=task, head=head)
        elif look.head != head:
            look.before, look.head = look.head, head
            look.save()


def last(task: Task) -> str | None:
    """The latest commit that was seen, other than the present one."""
    look = Look.get_or_none(Look.task == task)
    if not look:
        return None
    return look.before if look.head == task.head else look.head
