"""Where the workbench works: the project's checkout, or a task's worktree."""

from dataclasses import dataclass
from pathlib import Path

from fusion.errors import NotFound
from fusion.repo.git import Git
from fusion.repo.repository import Repository
from fusion.repo.worktree import Worktree
from fusion.store import nodes
from fusion.store.projects import Project
from fusion.tasks.models import Task, find


@dataclass(frozen=True)
class Spot:
    project: Project
    task: Task | None
    folder: Path

    @property
    def worktree(self) -> Worktree:
        """Only a task has one."""
        return Worktree(Repository(self.project), self.folder)

    @property
    def git(self) -> Git:
        """In a task's worktree, only plumbing may run: see `repo.staging`."""
        return self.worktree.git if self.task else Repository(self.project).git

    def require_one_repository(self) -> None:
        self.project.refuse_in_a_workspace("git page", "Use git in the terminal, in each repository's folder.")

    @property
    def query(self) -> dict[str, str]:
        """What names it in an address."""
        return {"task": self.task.id} if self.task else {"projectId": str(self.project.id)}


def pick(project: Project, task_id: str | None) -> Spot:
    project.require_here()
    if not task_id:
        if not Path(project.path).is_dir():
            raise NotFound(f"The project's folder, {project.path}, is gone.", "NO_CHECKOUT")
        return Spot(project, None, Path(project.path))
    task = find(task_id)
    if task.project_id != project.id:
        raise NotFound(f"{task.id} is not a task of {project.name}.", "TASK_NOT_FOUND")
    if not (task.is_here or task.is_put_away):
        raise NotFound(f"The worktree of {task.id} is on {nodes.name_of(task.holder)}.", "NO_WORKTREE")
    spot = Spot(project, task, _worktrees(project) / task.id.lower())
    if not spot.worktree.is_whole:
        reason = "A task has one from when it is first built until it lands or is put away."
        raise NotFound(f"{task.id} has no worktree. {reason}", "NO_WORKTREE")
    return spot


def with_worktrees(project: Project) -> list[Task]:
    names = [path.name.upper() for path in _worktrees(project).glob("*")]
    return list(Task.select().where(Task.id.in_(names), Task.deleted == False).order_by(Task.number))


def _worktrees(project: Project) -> Path:
    return project.folder / "worktrees"
