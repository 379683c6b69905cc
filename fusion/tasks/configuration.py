"""Verbs for projects, settings and providers. They stand here because each can free or stop tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from fusion.engine import jobs, schedules
from fusion.engine.jobs import Job
from fusion.errors import BadInput, WrongState
from fusion.harness import providers
from fusion.repo import discovery
from fusion.repo.git import Git
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.tasks import choosing, consultations, transition
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Ask

# A card that waits because of a setting looks again when that setting changes.
_FREED_BY = {
    Ask.APPROVAL: {"requirePlanApproval"},
    Ask.MERGE: {"autoMerge", "testCommand", "mergeStrategy", "pullRequestApproval"},
    Ask.NETWORK: {"allowNetwork"},
    Ask.SANDBOX: {"allowUnsandboxed"},
    Ask.PERMISSION: {"acpPermissions"},
    Ask.MODEL: {*settings.MODELS, providers.SETTING, "acpAgents"},
    Ask.BUDGET: {"taskBudgetDollars", "taskBudgetTokens"},
    Ask.SETUP: {"setupCommand", "copyFiles", "passEnv", "readablePaths"},
    Ask.TARGET: {"testCommand", "setupCommand", "copyFiles", "passEnv", "readablePaths", "allowNetwork"},
}


def add_project(path: str, branch: str | None = None) -> Project:
    """Adding a repository again changes nothing, and brings back its tasks if it had been removed."""
    found = discovery.discover(path)
    if home().is_relative_to(found.root) and found.root != Path.home().resolve():
        raise BadInput(f"Fusion's data folder is inside {found.root}. Set FUSION_HOME to a folder outside it.")
    with transaction():
        project = Project.get_or_none(Project.path == str(found.root)) or Project(path=str(found.root), removed=True)
        if branch or not project.id:
            project.default_branch = discovery.target_branch(Git(found.root), branch)
        is_new, project.removed = project.removed, False
        project.name, project.git_dir = found.root.name, str(found.git_dir)
        project.save()
        if is_new:
            events.record("project:added", f"Added {project.path}.", project.id)
            schedules.follow_projects()
    return project


def remove_project(project: Project) -> None:
    """Take it off the board and pause what is unfinished. No work is deleted."""
    with transaction():
        for task in list(Task.select().where(Task.project == project, Task.outcome.is_null(), ~Task.paused)):
            transition.set_paused(task, True)
        project.removed = True
        project.save()
        events.record("project:removed", f"Removed {project.path}.", None)
        schedules.follow_projects()


def change_settings(project: Project | None, given: Mapping[str, object]) -> None:
    """All of the changes, or none."""
    values = settings.parse(given)
    if project and values.get("targetBranch") is not None:
        discovery.require_branch(Git(Path(project.path)), values["targetBranch"])
    if values.get("workflow") is not None:
        choosing.require_offered(values["workflow"])
    with transaction():
        if providers.SETTING in values:
            providers.prepare_for(values[providers.SETTING] or {})
        settings.save(project, values)
        for model in filter(None, map(values.get, settings.MODELS)):
            providers.check(model)  # Only now, as its provider may be among the changes.
        everywhere = any(settings.about(key).only is settings.Source.GLOBAL for key in values)
        _look_again([ask for ask, keys in _FREED_BY.items() if keys & set(values)], None if everywhere else project)
        if values.get("globalPause"):
            jobs.interrupt(Job.kind == transition.NODE_JOB, Job.rank != transition.COMMITTING_RANK)
            jobs.interrupt(Job.lane == consultations.LANE)
        if "archiveAfterHours" in values:
            jobs.hasten(transition.ARCHIVE_JOB)
        if values.keys() & settings.SCHEDULES:
            schedules.follow_settings(values)


def push(project: Project) -> None:
    """Try now, with every try renewed."""
    with transaction():
        if not settings.of(project).push_after_landing:
            raise WrongState("Pushing is off for this project. Turn on pushAfterLanding first.")
        Project.update(push_tries=0).where(Project.id == project.id).execute()
        transition.ask_for_push(project.id)


def connect(model: str, *, url: str = "", key: str = "", project: Project | None = None) -> None:
    """Make this the model, and save its provider's address and key. `project` drops its own choice of model."""
    with transaction():
        providers.save(providers.endpoint(model, url=url, key=key).provider, url=url, key=key)
        if project:
            settings.save(project, {"model": None})
        change_settings(None, {"model": model})


def save_provider(provider: providers.Provider, *, url: str = "", key: str = "") -> None:
    with transaction():
        providers.save(provider, url=url, key=key)
        _look_again([Ask.MODEL], None)


def _look_again(asks: Sequence[Ask], project: Project | None) -> None:
    jobs.hasten(transition.NODE_JOB)  # Any that was postponed for a provider or a budget may no longer have to wait.
    consultations.look_again(asks, project)
    waiting = Task.select().where(Task.ask.in_(list(asks)), ~Task.deleted, ~Task.archived, ~Task.committing)
    for task in list(waiting.where(Task.project == project) if project else waiting):
        transition.release(task, "")
