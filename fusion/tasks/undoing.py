"""Verbs that take something back: rewind, revert, restore."""

from fusion.errors import BadInput, WrongState
from fusion.repo import sharing
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, changes, evidence, shares, transition
from fusion.tasks.models import Task, find
from fusion.tasks.schemas import NewTask
from fusion.text import listed, one_line
from fusion.workflow import library
from fusion.workflow.graph import Role


def rewind(task_id: str, commit: str) -> Task:
    """The card is left paused, so that there is time to say what should be done differently."""
    with transaction():
        task = find(task_id)
        if task.commit:
            raise WrongState(f"{task.id} has landed. Revert it instead.", "ALREADY_LANDED")
        found = [
            each for each in evidence.checkpoints(task) if len(commit) >= 4 and each.commit.startswith(commit.lower())
        ]
        if len(found) != 1:
            raise BadInput(f"{one_line(commit, 70)} does not name one checkpoint of {task.id}.", "UNKNOWN_CHECKPOINT")
        task.head, task.base, task.start_anew, task.step, task.flags = found[0].commit, found[0].base, True, 0, []
        task.size = {}
        text = f"Rewound to {found[0].commit[:7]}: {found[0].label}"
        transition.enter(task, task.graph.entry(Role.WORK), "task:rewound", text, paused=True, patch=authoring.fresh())
    return task


def revert(task_id: str) -> Task:
    """Returns a new task, which goes through the merge queue. It needs an agent only if that finds a problem."""
    landed = find(task_id)
    if not landed.commit:
        raise WrongState(f"{landed.id} has not landed, so there is nothing to revert.", "NOT_LANDED")
    repository = changes.repository_with(landed)
    if not repository.contains(branch := settings.of(landed.project).target_branch, landed.commit):
        raise WrongState(
            f"{branch} no longer has the commit of {landed.id}, so there is nothing to undo.", "NOT_LANDED"
        )
    undone = repository.commit(repository.trees(f"{landed.commit}^")[0], [landed.commit], f"Revert {landed.id}")
    repository.keep(landed.id.lower(), undone)
    sharing.publish(repository, {landed.id: undone})
    with transaction():
        if other := reverted_by(landed):
            raise WrongState(f"{other.id} already reverts {landed.id}.", "ALREADY_REVERTED")
        named = listed([f"{each.commit} in {each.repository}" for each in shares.of(landed)], 50) or landed.commit
        words = f"Undo {landed.id} (commit {named}), and keep everything that has landed since."
        task = _file(
            landed.project,
            f'Revert "{one_line(landed.headline, 200)}"',
            words,
            undone,
            reverts=landed.id,
            base=landed.commit,
        )
        _queue(task, summary=f"This reverts commit {named}.", asked_to_land=True)
        events.record("task:reverting", f"{task.id} was filed to revert it.", landed.project_id, landed.id)
    return task


def reverted_by(task: Task) -> Task | None:
    """A revert of it that is on its way, or that has landed and has not been reverted in turn."""
    for each in Task.select().where(Task.reverts == task.id):
        undone = reverted_by(each)
        if not each.is_put_away or (each.commit and not (undone and undone.commit)):
            return each
    return None


def restore(task_id: str) -> Task:
    """From the archive, or from deletion. Its worktree is rebuilt from the saved work when it next runs."""
    with transaction():
        task = find(task_id, deleted_too=True)
        if task.deleted or task.archived:
            transition.restore(task)
    return task


def file_merge(project: Project, name: str, commit: str) -> Task:
    words = f"{name} has commits that the target branch lacks. Merge them, and keep the intent of both sides."
    task = _file(project, f"Merge {name}", words, commit, merges=commit)
    _queue(task)
    return task


def _file(project: Project, title: str, description: str, head: str, **origin: str) -> Task:
    """A task whose work is already there. One that merges the remote into the target can only land here."""
    new = NewTask(title=title, description=description, workflow_id=library.DEFAULT)
    task = authoring.create(project, new, strategy=library.DIRECT if "merges" in origin else "")
    for name, value in {"head": head, "start_anew": True, **origin}.items():
        setattr(task, name, value)
    return task


def _queue(task: Task, **context: object) -> None:
    transition.enter(task, task.landing_node, "task:moved", "Joined the merge queue.", patch=context)
