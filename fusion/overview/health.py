"""How each project is doing, and what keeps it from landing work by itself."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from peewee import SQL, ModelSelect, fn

from fusion.harness import availability, spending
from fusion.harness.spending import Allowance
from fusion.store import projects, settings
from fusion.store.database import db
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.tasks import filters, needs
from fusion.tasks.gate import Gate
from fusion.tasks.models import Ending, Task
from fusion.tasks.standing import Status

WEEK = 7 * 24 * 3600


@dataclass(frozen=True)
class Health:
    project: Project
    target_branch: str
    needs_you: int
    running: int
    queued: int
    landed_this_week: int
    today: Allowance
    problems: list[str]


def of_all(now: float) -> list[Health]:
    unfinished = Task.select().where(Task.outcome.is_null(), ~filters.IS_STRAND)
    needing = _by_project(needs.waiting_tasks())
    running, queued = (
        _by_project(unfinished.where(filters.has_status(each))) for each in (Status.RUNNING, Status.QUEUED)
    )
    landed = _by_project(Task.select().where(Task.outcome == Ending.LANDED, Task.arrived_at > now - WEEK))
    found = []
    for project in projects.every():
        chosen = settings.of(project)
        found.append(
            Health(
                project=project,
                target_branch=chosen.target_branch,
                needs_you=needing[project.id],
                running=running[project.id],
                queued=queued[project.id],
                landed_this_week=landed[project.id],
                today=spending.summary(project.id, chosen, now).today,
                problems=_problems(project, chosen, now),
            )
        )
    return found


def _by_project(tasks: "ModelSelect[Task]") -> Counter[int]:
    project = Task.project + 0  # Or the planner would read every task, to have them in this order.
    return Counter(dict(db.execute(tasks.select(project, fn.COUNT(SQL("*"))).group_by(project))))


def _problems(project: Project, chosen: Settings, now: float) -> list[str]:
    found = (
        project.is_at_home and not Path(project.git_dir).is_dir() and f"Its repository is no longer at {project.path}.",
        *(
            f"Its repository {each.path} is no longer in {project.path}."
            for each in project.members
            if not Path(project.path, each.path, ".git").exists()
        ),
        Gate(project, now).pause,
        availability.obstacle(project.id, chosen, now),
        not chosen.test_command and "It has no test command, so every landing waits for you.",
        chosen.push_after_landing and project.push_problem and f"It is not pushed. {project.push_problem}",
    )
    return [each for each in found if each]
