"""What an agent said and did, for people to read, and what each model call cost."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from peewee import AutoField, BooleanField, CharField, DoubleField, IntegerField, TextField, fn

from fusion.engine.jobs import Attempt, Job
from fusion.stop import Stopped
from fusion.store.database import Row, one_write
from fusion.store.prepared import Prepared
from fusion.text import clipped, printable

LONGEST_ENTRY = 40_000


class Said(StrEnum):
    PROMPT = "prompt"
    USER = "user"
    TEXT = "text"
    THINKING = "thinking"
    TOOL = "tool"
    RESULT = "result"
    ERROR = "error"
    NOTE = "note"


class Entry(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    subject = CharField()
    role = CharField()
    kind = CharField()
    title = TextField(default="")
    text = TextField()

    class Meta:
        indexes = ((("subject", "id"), False),)


class ModelCall(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    project_id = IntegerField(null=True)
    subject = CharField(index=True)
    role = CharField()
    model = CharField()
    input_tokens = IntegerField()  # Includes the cached ones.
    output_tokens = IntegerField()
    cache_read_tokens = IntegerField()
    cache_write_tokens = IntegerField()
    cost = DoubleField(null=True)  # Dollars. None where the model's price is not known.
    estimated = BooleanField(default=False)  # It is under way, was cut off, or its server reported no usage.
    payer = CharField(default="")  # As its brief names one.


@dataclass(frozen=True)
class Usage:
    calls: int
    unpriced_calls: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Transcript:
    attempt: Attempt
    role: str

    def add(self, kind: Said, text: str, title: str = "") -> int:
        with self.attempt.transaction():
            self.attempt.announce_progress()
            subject = self.attempt.job.subject
            return Entry.create(subject=subject, role=self.role, kind=kind, title=title, text=_fit(text)).id

    def rewrite(self, entry_id: int, text: str, title: str = "") -> None:
        """For text that is still streaming in."""
        with one_write():
            if not _REWRITE.run(entry_id, _fit(text), title, self.attempt.job.attempt).rowcount:
                raise Stopped
            self.attempt.announce_progress()


def _rewrite(entry_id: int, text: str, title: str, attempt: str) -> Any:
    is_current = fn.EXISTS(Job.select(Job.id).where(Job.attempt == attempt))
    return Entry.update(text=text, title=title).where(Entry.id == entry_id, is_current)


_REWRITE = Prepared(_rewrite)


def latest(subject: str, limit: int, before: int | None = None) -> list[Entry]:
    query = Entry.select().where(Entry.subject == subject).order_by(Entry.id.desc()).limit(limit)
    return list(query.where(Entry.id < before) if before else query)[::-1]


def since(subject: str, after: int, limit: int) -> list[Entry]:
    return list(Entry.select().where(Entry.subject == subject, Entry.id > after).order_by(Entry.id).limit(limit))


def calls(subject: str, limit: int) -> list[ModelCall]:
    return list(ModelCall.select().where(ModelCall.subject == subject).order_by(ModelCall.id.desc()).limit(limit))


def usage(*subjects: str) -> Usage:
    tokens = (ModelCall.input_tokens, ModelCall.output_tokens, ModelCall.cache_read_tokens)
    sums = (fn.COALESCE(fn.SUM(each), 0) for each in tokens)
    query = ModelCall.select(fn.COUNT(ModelCall.id), fn.COUNT(ModelCall.cost), *sums, fn.SUM(ModelCall.cost))
    count, priced, *totals = query.where(ModelCall.subject.in_(subjects)).scalar(as_tuple=True)
    return Usage(count, count - priced, *totals)


def _fit(text: str) -> str:
    return printable(clipped(text, LONGEST_ENTRY)).encode(errors="replace").decode()
