"""Verbs for projects, settings and providers. They stand here because each can free or stop tasks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fusion.engine import jobs, schedules
from fusion.engine.jobs import Job
from fusion.errors import BadInput, WrongState
from fusion.harness import providers
from fusion.repo import discovery, sharing, umbrella
from fusion.repo.git import Git, GitError
from fusion.repo.repository import Repository
from fusion.store import events, nodes, settings
from fusion.store.database import transaction
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.tasks import choosing, consultations, transition, workspaces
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

ON_ADDED: list[Callable[[Project], None]] = []  # Each is called in the transaction that adds it.


def add_project(path: str, branch: str | None = None) -> Project:
    """A plain folder of repositories becomes a workspace.

    Adding a project again changes nothing, and brings back its tasks if it had been removed.
    """
    if folder := workspaces.folder_of_one(path):
        return _add_workspace(folder, branch)
    found = discovery.discover(path)
    with transaction():
        project = _project_at(found.root)
        if branch or not project.id:
            project.default_branch = discovery.target_branch(Git(found.root), branch)
        project.home_git_dir = str(found.git_dir)
        _put_on_the_board(project)
    return project


def _add_workspace(folder: Path, branch: str | None) -> Project:
    members = workspaces.first_members(_project_at(folder), branch)
    with transaction():
        project = _project_at(folder)
        project.is_workspace, project.default_branch, project.home_git_dir = True, umbrella.BRANCH, ""
        _put_on_the_board(project)
        settings.save(project, {"targetBranch": None})
        project.home_git_dir = str(project.umbrella_git_dir)
        project.save()
        known = {each.path for each in project.members}
        for member in (each for each in members if each.id or each.path not in known):
            member.project = project
            member.save()
    with suppress(GitError):  # A member that has gone missing is named by the first task.
        Repository(project).tip(umbrella.BRANCH)
    return project


def _project_at(root: Path) -> Project:
    if home().is_relative_to(root) and root != Path.home().resolve():
        raise BadInput(f"Fusion's data folder is inside {root}. Set FUSION_HOME to a folder outside it.")
    if not (known := Project.get_or_none(Project.home_path == str(root))):
        return Project(home_path=str(root), home=nodes.own_id(), removed=True)
    if not known.is_at_home:
        mend = "If this is a clone of it, use `fusion project map`."
        raise WrongState(f"{nodes.name_of(known.home)} has added a project at the same path. {mend}", "PATH_TAKEN")
    return known


def _put_on_the_board(project: Project) -> None:
    is_new, project.removed, project.name = project.removed, False, Path(project.path).name
    project.save()
    if is_new:
        events.record("project:added", f"Added {project.path}.", project.id)
        schedules.follow_projects()
        for listener in ON_ADDED:
            listener(project)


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
    if project and values.get("targetBranch") not in (None, umbrella.BRANCH):
        project.refuse_in_a_workspace("one target branch", "Choose each repository's on the Projects page.")
    if project and values.get("targetBranch") is not None and not project.is_workspace:
        if project.is_shared:
            sharing.look(Repository(project), values["targetBranch"])
        else:
            discovery.require_branch(Git(Path(project.path)), values["targetBranch"])
    if project and values.get("mergeStrategy") not in (None, "direct"):
        project.refuse_in_a_workspace("pull requests", "Its tasks land directly, and pushAfterLanding pushes them.")
    if values.get("workflow") is not None:
        choosing.require_offered(values["workflow"], project.id if project else None)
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
