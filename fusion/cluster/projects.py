"""Sharing a project with the other nodes, and saying where this one has it."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from peewee import ModelSelect

from fusion.cluster import membership, repositories
from fusion.engine.jobs import Job
from fusion.errors import BadInput, WrongState
from fusion.repo import discovery, hooks, sharing, target
from fusion.repo.repository import LocalRepository, Repository
from fusion.store import events, identity, nodes, settings
from fusion.store.database import transaction
from fusion.store.home import home
from fusion.store.nodes import Node
from fusion.store.projects import Project
from fusion.tasks import configuration, transition
from fusion.tasks.models import Task
from fusion.text import listed, one_line


def share(project: Project, remote: str = "origin") -> list[str]:
    """From now on its checkpoints and landings are pushed. Returns what clones will lack."""
    _require_home(project)
    project.refuse_in_a_workspace("one remote to share it by", "Its tasks run on the node that has its folder.")
    own, chosen, was_shared = LocalRepository(project), settings.of(project), project.is_shared
    project.remote_url, branch = _address(own, remote), chosen.target_branch
    project.committer = own.git("var", "GIT_COMMITTER_IDENT").text.rpartition(">")[0] + ">"
    tip = sharing.look(shared := Repository(project), branch).tip
    tasks = [] if was_shared else list(_with_work(project))  # Sharing again only takes the remote's new address.
    going = {task.id: task.head or "" for task in tasks if not task.is_put_away}
    if not was_shared and not own.is_ancestor(own.tip(branch), tip):
        raise WrongState(f"{branch} has commits that {remote} lacks. Push them first.", "UNPUSHED")
    if private := [task.id for task in tasks if task.id in going and not own.is_ancestor(task.base or tip, tip)]:
        mend = "Archive them, or let them go on until they have caught up."
        raise WrongState(f"{listed(private)} began from commits that {remote} lacks. {mend}", "UNPUSHED")
    sharing.publish(shared, going)
    with transaction():
        _require_rest(project, _heads(project) if was_shared else {task.id: task.head or "" for task in tasks})
        here = identity.node_id()
        for task in tasks:  # Work that has been put away is not published, so it can go on only here.
            Task.update(machines=[here], pin=task.pin if task.id in going else here).where(Task.id == task.id).execute()
        project.save()
        events.record("project:shared", f"Shared {project.name}. Its work is now pushed to {remote}.", project.id)
    lacks = {"the commit hooks": chosen.run_hooks and hooks.find(own), "the files of copyFiles": chosen.copy_files}
    return [name for name, is_used in lacks.items() if is_used]


def stop_sharing(project: Project) -> None:
    """All of its work is brought here first."""
    _require_home(project)
    if not project.is_shared:
        raise WrongState(f"{project.name} is not shared.", "NOT_SHARED")
    own, branch, heads = LocalRepository(project), settings.of(project).target_branch, _heads(project)
    theirs = sharing.look(Repository(project), branch, *(each for each in heads.values() if not own.resolve(each))).tip
    if not own.is_ancestor(theirs, ours := own.tip(branch)):
        if not own.is_ancestor(ours, theirs):
            raise WrongState(f"{branch} and its remote each have commits that the other lacks. Pull first.", "DIVERGED")
        target.fast_forward(own, branch, ours, theirs)
    for task_id, head in heads.items():
        own.keep(task_id.lower(), head)
    with transaction():
        _require_rest(project, heads)
        for task in list(Task.select().where(Task.id.in_(list(heads)))):
            task.start_anew, task.machines = task.start_anew or not task.is_here, []
            task.save()
        project.remote_url = ""
        project.save()
        events.record("project:unshared", f"{project.name} is no longer shared.", project.id)


def map_to(project: Project, path: str) -> None:
    """This node then works in that checkout's repository, with its hooks and untracked files, and not in a clone."""
    membership.require_a_cluster()
    if project.is_at_home or not project.is_shared:
        mend = f"It is at {project.path}." if project.is_at_home else "Share it first, on the node that has it."
        raise WrongState(f"Only another node's shared project can be mapped. {mend}", "CANNOT_MAP")
    found = discovery.discover(path)
    if any(project.folder.glob("worktrees/*")):
        raise WrongState(f"This node has worktrees of {project.name}. Map it once their tasks are done.", "IN_USE")
    project.place = str(found.root), str(found.git_dir)
    there, branch = Repository(project), settings.of(project).target_branch
    if there.git.attempt("merge-base", sharing.look(there, branch).tip, "HEAD").status:
        raise BadInput(f"{found.root} shares no commit with {project.name}. Name a clone of it.", "ANOTHER_REPOSITORY")
    project.keep_place()
    with transaction():
        events.record("project:mapped", f"On {nodes.name_of(identity.node_id())} it is at {found.root}.", project.id)


def add_by_address(url: str, branch: str | None = None) -> Project:
    """For a machine that has no checkout. It is shared from the start."""
    membership.require_a_cluster()
    name = re.sub(r"[^\w.-]", "", re.split("[/:]", _checked(url).rstrip("/"))[-1].removesuffix(".git")).strip(".")
    if known := Project.get_or_none(Project.remote_url == url, ~Project.removed):
        return known
    if (folder := home() / "clones" / (name or "project")).exists():
        raise WrongState(f"{folder} is there already. Add that folder, or move it away.", "ALREADY_CLONED")
    repositories.clone(url, folder, branch, "Fusion <fusion@localhost>")
    share(project := configuration.add_project(str(folder), branch))
    return project


def is_an_address(text: str) -> bool:
    return bool(re.match(r"[a-z]+://|[\w.-]+@[\w.-]+:", text))


def _require_home(project: Project) -> None:
    membership.require_a_cluster()
    if not project.is_at_home and not Node.with_id(project.home) and Path(project.git_dir).is_dir():
        project.home_path, project.home_git_dir = project.place  # Its home has been removed, so it moves here.
        project.home = identity.node_id()
    if not project.is_at_home:
        raise WrongState(f"Do that on {nodes.name_of(project.home)}, where {project.name} was added.", "NOT_AT_HOME")


def _address(repository: Repository, remote: str) -> str:
    if not (url := repository.config.get(f"remote.{remote}.url")):
        mend = "Add one that every node can reach, with `git remote add`."
        raise BadInput(f"The repository has no remote {one_line(remote, 40)}. {mend}", "NO_REMOTE")
    is_path = not re.match(r"[^/]+:", url)
    return str(Path(repository.git.folder, url).resolve()) if is_path else _checked(url)


def _checked(url: str) -> str:
    if (parts := urlsplit(url)).password or (parts.scheme in ("http", "https") and parts.username):
        mend = "Take it out of the remote, and give each node an SSH key or a credential helper."
        raise BadInput(f"That address holds a login, which every node and page would see. {mend}", "LOGIN_IN_URL")
    return url


def _with_work(project: Project) -> "ModelSelect[Task]":
    return Task.select().where(Task.project == project, Task.head > "", Task.commit.is_null())


def _heads(project: Project) -> dict[str, str]:
    return {task.id: task.head or "" for task in _with_work(project).select(Task.id, Task.head)}


def _require_rest(project: Project, heads: dict[str, str]) -> None:
    """A step under way would go on by the old rules."""
    at_work = Job.select(Job.subject).where(Job.project_id == project.id, Job.kind == transition.NODE_JOB)
    busy = list(at_work.where((Job.attempt > "") | (Job.rank == transition.COMMITTING_RANK)).scalars())
    if busy or heads != _heads(project):
        mend = "Pause the engine, let the steps end, and try again."
        raise WrongState(f"{listed(busy) or 'A task'} is at work. {mend}", "AT_WORK")
