"""Notes from tasks. Each is stored in the transaction that gives rise to it, and a job puts it in the day's file."""

import re

from peewee import ModelSelect

from fusion.engine import jobs
from fusion.engine.engine import JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.errors import BadInput, FusionError
from fusion.memory import memory, passages
from fusion.memory.models import MemoryNote
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import one_line

JOB = "memory-notes"
LONGEST = 600
MOST_A_TASK = 8  # For each role, and as many lessons from its setbacks.


def are_taken(project: Project, chosen: settings.Settings) -> bool:
    try:
        return chosen.memory_enabled and memory.of(project, chosen).backend.writable
    except FusionError:
        return False


def take(task: Task, label: str, text: str, *, role: str = "") -> None:
    """Unless the project has had it before, from whichever task. The caller holds the transaction."""
    text = one_line(passages.flat(text[: 10 * LONGEST]), LONGEST)
    fingerprint = memory.version_of(" ".join(re.findall(r"\w+", text.lower())))
    if MemoryNote.get_or_none(MemoryNote.project_id == task.project_id, MemoryNote.fingerprint == fingerprint):
        return
    if MemoryNote.select().where(MemoryNote.task_id == task.owner_id, MemoryNote.role == role).count() >= MOST_A_TASK:
        raise BadInput(f"A task may leave {MOST_A_TASK} notes, and this one has.")
    line = f"{task.owner_id} ({one_line(task.headline, 80)}), {label}: {text}"
    MemoryNote.create(project_id=task.project_id, fingerprint=fingerprint, task_id=task.owner_id, role=role, text=line)
    write_soon(task.project_id)


def write_soon(project_id: int) -> None:
    with transaction():
        jobs.ensure(JOB, f"{JOB}-{project_id}", project_id)


def stuck(project: Project) -> list[str]:
    """For each note that could not be written, the reason."""
    return [each.problem for each in _unwritten(project.id).select(MemoryNote.problem) if each.problem]


def _unwritten(project_id: int | None) -> "ModelSelect[MemoryNote]":
    found = MemoryNote.select().where(MemoryNote.project_id == project_id, MemoryNote.written == False)
    return found.order_by(MemoryNote.id)


def _write(attempt: Attempt) -> None:
    """After a crash one may be written again, which changes nothing."""
    found = memory.of(Project.get_by_id(attempt.job.project_id))
    for note in list(_unwritten(attempt.job.project_id)):
        try:
            found.note(note.text, note.at)
            note.written, note.problem = True, ""
        except FusionError as error:
            note.problem = str(error)
        with attempt.transaction():
            note.save()
            attempt.announce_progress()


def _fail(job: Job, reason: str) -> None:
    waiting = _unwritten(job.project_id).select(MemoryNote.id)
    MemoryNote.update(problem=reason).where(MemoryNote.id.in_(waiting)).execute()
    events.record("memory:failed", f"Notes could not be written to the memory. {reason}", job.project_id)


JOB_KIND = JobKind(JOB, _write, _fail, timeout=600)
