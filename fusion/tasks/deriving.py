"""New tasks from old ones. Each has the original's settings, attachments and documents."""

from collections.abc import Sequence

from fusion.errors import WrongState
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import attachments, authoring, writings
from fusion.tasks.attachments import Upload
from fusion.tasks.models import Dependency, Refinement, Task, find
from fusion.tasks.schemas import NewTask


def duplicate(task_id: str) -> Task:
    """The copy is paused, so that it can be changed before it costs anything."""
    with transaction():
        original = find(find(task_id).owner_id)
        needs = Task.select().join(Dependency, on=Dependency.needs).where(Dependency.task == original.id)
        same = {"title": original.title, "description": original.description, "race": original.race}
        open_needs = [each.id for each in needs if not (each.is_put_away or each.entered_for)]
        task = _derive(original, {**same, "dependencies": open_needs}, paused=True)
        if link := Refinement.get_or_none(task=original.id):
            Refinement.create(task=task.id, original=link.original_id)
        events.record("task:duplicated", f"Copied from {original.id}.", task.project_id, task.id)
    return task


def refine(task_id: str, feedback: str, files: Sequence[Upload] = ()) -> Task:
    """The feedback is the new task's description. Its agents are also told what the original was, and its commit."""
    with transaction():
        original = refinable(task_id)
        task = _derive(original, {"description": feedback}, paused=False)
        attachments.store(task, files)
        Refinement.create(task=task.id, original=original.id)
        events.record("task:refining", f"Refines {original.id}.", task.project_id, task.id)
        events.record("task:refined", f"{task.id} was filed to refine it.", task.project_id, original.id)
    return task


def refinable(task_id: str) -> Task:
    task = find(find(task_id).owner_id)
    if not task.outcome:
        raise WrongState(f"{task.id} is not finished. Send its agent a message instead.", "NOT_FINISHED")
    return task


def _derive(original: Task, fields: dict[str, object], *, paused: bool) -> Task:
    new = NewTask.parse({**original.passed_on, **fields})
    task = authoring.create(original.project, new, paused=paused, made_from=original)
    attachments.copy(original, task)
    writings.copy(original, task)
    return task
