"""Breaking a task, or an interview's draft, into subtasks that depend on each other."""

from collections.abc import Sequence

from fusion.errors import BadInput, WrongState
from fusion.planning import interviews
from fusion.planning.models import Interview, Stage
from fusion.planning.schemas import DraftChanges, Subtask
from fusion.store.database import transaction
from fusion.tasks import attachments, authoring, dependencies, transition, writings
from fusion.tasks.models import Task, find
from fusion.tasks.schemas import NewTask
from fusion.text import listed
from fusion.workflow.graph import Role


def of_task(task_id: str) -> Interview:
    """The task stops meanwhile. If it is being broken down already, this is that breakdown."""
    with transaction():
        task = find(task_id)
        if task.entered_for:
            what = "a part of a task" if task.is_strand else "an attempt in a race"
            raise WrongState(f"{task.id} is {what}. Break down {task.entered_for} instead.")
        interview = interviews.breakdown_of(task) or Interview(
            project=task.project, original=task, idea=task.description, title=task.title, description=task.description
        )
        if not interview.id:
            interviews.stop_original(interview, task)
            interviews.enter(interview, Stage.SPLITTING, "started", f"Began to break down {task.id}.")
    return interview


def of_draft(interview_id: int, changes: DraftChanges) -> Interview:
    with interviews.at(interview_id, Stage.DRAFT, Stage.SPLITTING) as interview:
        if interview.stage == Stage.DRAFT:
            interview = interviews.edit_draft(interview_id, changes)
            interviews.enter(interview, Stage.SPLITTING, "splitting", "Began to break down the draft.")
    return interview


def back_to_draft(interview_id: int) -> Interview:
    with interviews.at(interview_id, Stage.DRAFT, Stage.SPLITTING, Stage.SUBTASKS) as interview:
        if interview.original_id:
            raise WrongState(f"It has no draft. Discard it to keep {interview.original_id} whole.")
        interview.subtasks = []
        interviews.enter(interview, Stage.DRAFT, "drafted", "Kept it as one task.")
    return interview


def edit(interview_id: int, subtasks: Sequence[Subtask]) -> Interview:
    check(subtasks)
    with interviews.at(interview_id, Stage.SUBTASKS) as interview:
        interview.subtasks = [each.model_dump() for each in subtasks]
        interviews.save(interview)
    return interview


def create_tasks(interview_id: int, edited: Sequence[Subtask] | None = None) -> Interview:
    """All or none, and once. They take the original's place: its settings, what it needs, and what needs it."""
    with interviews.at(interview_id, Stage.SUBTASKS, Stage.DONE) as interview:
        if interview.stage == Stage.DONE:
            return interview
        interview = interview if edited is None else edit(interview_id, edited)
        subtasks, original = [Subtask.parse(each) for each in interview.subtasks], interview.original
        _check_ready(interview, subtasks)
        made = {
            each.id: authoring.create(interview.project, _as_task(interview, each), made_from=original)
            for each in subtasks
        }
        inherited = [each.id for each in dependencies.of([original.id])[original.id]] if original else []
        for each in subtasks:
            own = [made[number].id for number in each.dependencies]
            dependencies.add_to_new(made[each.id], [*own, *inherited])
        if original:
            _replace(original, list(made.values()))
        interviews.end_in(interview, list(made.values()))
    return interview


def without(subtask: Subtask, removed: Subtask) -> Subtask:
    """What waited for a removed subtask waits for what that one did, so the order holds."""
    if removed.id not in subtask.dependencies:
        return subtask
    needs = {*subtask.dependencies, *removed.dependencies} - {removed.id, subtask.id}
    return subtask.model_copy(update={"dependencies": sorted(needs)})


def check(subtasks: Sequence[Subtask]) -> None:
    places = {each.id: place for place, each in enumerate(subtasks, 1)}
    if len(places) < len(subtasks):
        raise BadInput("Two subtasks have the same id.")
    for each in subtasks:
        if unknown := set(each.dependencies) - set(places):
            raise BadInput(f"Subtask {places[each.id]} depends on {min(unknown)}, which is not in the list.")
    if cycle := dependencies.cycle_in({each.id: each.dependencies for each in subtasks}):
        chain = " → ".join(str(places[number]) for number in cycle)
        raise BadInput(f"Subtasks would wait for each other: {chain}. Take one dependency away.", "DEPENDENCY_CYCLE")


def _check_ready(interview: Interview, subtasks: Sequence[Subtask]) -> None:
    if not subtasks:
        raise BadInput("There is no subtask. Add one first.")
    for place, each in enumerate(subtasks, 1):
        if not (each.title or each.description.strip()):
            raise BadInput(f"Subtask {place} is empty. Describe it, or remove it.")
    if (original := interview.original) and original.is_put_away:
        problem = f"{original.id} has been finished or put away meanwhile, so these could build it twice."
        raise WrongState(f"{problem} Discard them.", "TASK_FINISHED")


def _as_task(interview: Interview, subtask: Subtask) -> NewTask:
    original = interview.original
    whole = f"{original.id}, “{original.headline}”" if original else f"“{interview.headline}”"
    text = f"{subtask.description.strip() or subtask.title}\n\nThis is one part of {whole}. Other tasks do the rest."
    passed_on = original.passed_on if original else {"priority": interview.priority, **interview.within}
    return NewTask.parse({"title": subtask.title, "description": text, **passed_on})


def _replace(original: Task, subtasks: Sequence[Task]) -> None:
    parts = [task.id for task in subtasks]
    for task in subtasks:
        attachments.copy(original, task)
        writings.copy(original, task)
    for task in dependencies.unfinished_dependents(original):
        dependencies.swap(task, original, parts)
        transition.edited(task, f"Now depends on {listed(parts)}, into which {original.id} was broken down.")
    transition.enter(original, original.graph.entry(Role.DONE), "task:moved", f"Broken down into {listed(parts, 30)}.")
    transition.archive(original)
