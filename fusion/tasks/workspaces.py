"""Verbs for a workspace and its members."""

import os
from collections.abc import Sequence
from pathlib import Path

from fusion.errors import BadInput, NotFound, WrongState
from fusion.repo import discovery, trees
from fusion.repo.git import Git
from fusion.repo.repository import Repository
from fusion.store import events
from fusion.store.database import transaction
from fusion.store.projects import Member, Project
from fusion.tasks.models import Task
from fusion.text import listed, one_line

MOST_MEMBERS = 50


def folder_of_one(path: str) -> Path | None:
    """The folder, if it is a workspace already, or holds repositories and is no part of one itself."""
    folder = Path(os.path.realpath(os.path.expanduser(path.replace("\0", "?"))))  # noqa: PTH111 - as in `discover`.
    if Project.select().where(Project.home_path == folder.as_posix(), Project.is_workspace).exists():
        return folder
    if os.path.exists(folder / ".git") or not discovery.repositories_in(folder):  # noqa: PTH110
        return None
    return None if Git(folder).attempt("ls-files", limit=1).raw else folder


def first_members(project: Project, branch: str | None) -> list[Member]:
    """Unsaved. A repository that cannot be a member is left out, unless that leaves none."""
    if had := project.members:
        return [_checked(project, each.path, branch, had) for each in had] if branch else []
    if project.id and Task.select().where(Task.project == project, Task.head.is_null(False)).exists():
        raise WrongState(f"{project.path} has been a single repository, with tasks. Use another folder.", "HAS_TASKS")
    if len(names := discovery.repositories_in(Path(project.path))) > MOST_MEMBERS:
        raise BadInput(f"{project.path} holds {len(names)} repositories, and a workspace may have {MOST_MEMBERS}.")
    members: list[Member] = []
    problems = []
    for name in names:
        try:
            members.append(_checked(project, name, branch, members))
        except BadInput as problem:
            if problem.code == "NO_BRANCH":
                raise BadInput(f"In {name}: {problem}", problem.code) from None
            problems.append(problem)
    if not members:
        raise problems[0]
    return members


def left_out(project: Project) -> list[str]:
    """The repositories in its folder that are not members."""
    if not project.is_workspace:
        return []
    members = {each.path for each in project.members}
    return [
        name for name in discovery.repositories_in(Path(project.path)) if name not in members and name.isprintable()
    ]


def add_member(project: Project, path: str, branch: str | None = None) -> Member:
    """For a member, it changes only the target branch, if one is given."""
    member = _checked(required(project), _relative(project, path), branch, project.members)
    with transaction():
        if not member.id and len(project.members) >= MOST_MEMBERS:
            raise BadInput(f"A workspace may have {MOST_MEMBERS} repositories.")
        if member.id or not Member.get_or_none(Member.project == project, Member.path == member.path):
            member.save()
        events.record("project:member", f"{member.path} lands on {member.target_branch}.", project.id)
    return member


def remove_member(project: Project, path: str) -> Member:
    """The repository itself is not touched."""
    path = _relative(required(project), path)
    if not (member := next((each for each in project.members if each.path == path), None)):
        known = listed([each.path for each in project.members])
        raise NotFound(f"{project.name} has no repository {one_line(path)}. It has {known}.", "REPOSITORY_NOT_FOUND")
    git = Repository(project).git
    unfinished = Task.select(Task.id, Task.base, Task.head).where(Task.project == project, Task.outcome.is_null())
    at_work = unfinished.where(~Task.archived, ~Task.deleted, Task.base.is_null(False), Task.head.is_null(False))
    if busy := [task.id for task in at_work if trees.changed(git, task.base or "", task.head or "", [path])]:
        raise WrongState(f"{path} has unfinished work of {listed(busy)}. Finish or archive that first.", "HAS_WORK")
    with transaction():
        if len(project.members) == 1:
            raise WrongState(
                f"{path} is the last repository of {project.name}. Remove the project instead.", "LAST_ONE"
            )
        member.delete_instance()
        events.record("project:member", f"{path} is no longer part of the workspace.", project.id)
    return member


def required(project: Project) -> Project:
    if not project.is_workspace:
        advice = "To work in several, add the plain folder that holds them as a project."
        raise WrongState(f"{project.name} is a single repository. {advice}", "NOT_A_WORKSPACE")
    return project


def _relative(project: Project, path: str) -> str:
    """`path` is absolute, or relative to the workspace."""
    if not path.isprintable():
        raise BadInput("The name of a repository's folder must be printable text.")
    folder = Path(os.path.realpath(Path(project.path, os.path.expanduser(path.strip()))))  # noqa: PTH111
    if Path(project.path) not in folder.parents:
        raise BadInput(f"{one_line(str(folder), 300)} is not inside {project.path}. Move or clone it there.", "OUTSIDE")
    return str(folder.relative_to(project.path))


def _checked(project: Project, path: str, branch: str | None, members: Sequence[Member]) -> Member:
    folder = Path(project.path, _relative(project, path))
    found, git = discovery.discover(str(folder)), Git(folder)
    if found.root != folder:
        raise BadInput(f"{path} is not a repository, but a folder in {found.root}.", "NOT_A_REPOSITORY")
    member = next((each for each in members if each.path == path), None) or Member(project=project.id, path=path)
    if branch or not member.id:
        member.target_branch = discovery.target_branch(git, branch)
    tip = git("rev-parse", f"refs/heads/{member.target_branch}").text
    for other in (each for each in members if each.path != path):
        theirs = Path(project.path, other.path)
        if theirs in folder.parents or folder in theirs.parents:
            raise BadInput(f"Of {path} and {other.path}, one lies inside the other. Only one can be a member.")
        if found.git_dir == theirs / ".git" or ((theirs / ".git").is_file() and _git_dir(theirs) == found.git_dir):
            raise BadInput(f"{path} and {other.path} are checkouts of one repository. Only one can be a member.")
    if members and (theirs := Path(project.path, members[0].path)).is_dir() and _hashing(theirs) != _hashing(folder):
        raise BadInput(f"{path} and {members[0].path} use different hash functions, so they cannot be combined.")
    if filters := discovery.filters_in_use(git, tip):
        instead = "Add it as a project of its own."
        raise BadInput(f"{path} uses the git filter {listed(filters)}, and a workspace runs none. {instead}", "FILTERS")
    return member


def _git_dir(checkout: Path) -> Path:
    return Path(Git(checkout).attempt("rev-parse", "--path-format=absolute", "--git-common-dir").text).resolve()


def _hashing(checkout: Path) -> str:
    return Git(checkout).attempt("rev-parse", "--show-object-format").text
