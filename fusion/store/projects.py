"""A project is a git repository with a board, or a workspace: a folder of several repositories, its members."""

import json
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from peewee import AutoField, BooleanField, CharField, ForeignKeyField, IntegerField, TextField

from fusion.errors import BadInput, NotFound, WrongState
from fusion.store import identity, nodes
from fusion.store.database import Row, postgres
from fusion.store.home import home
from fusion.store.prepared import Prepared
from fusion.text import listed, one_line


class Project(Row):
    id = AutoField()
    name = CharField()
    home_path = TextField(column_name="path", unique=True)
    home_git_dir = TextField(column_name="git_dir")
    default_branch = TextField()
    push_problem = TextField(default="")
    push_tries = IntegerField(default=0)
    removed = BooleanField(default=False)
    is_workspace = BooleanField(default=False)  # Then `git_dir` and its branch are those of `repo.umbrella`.
    home = CharField(default="")  # The node that `home_path` is on. Empty: there is only one machine.
    remote_url = TextField(default="")  # Set once it is shared. The remote's branch is then the target.
    committer = TextField(default="")  # For a node whose git knows no name.
    pushed = CharField(default="")  # The latest landing there, by which a node knows that it should fetch.

    @property
    def is_at_home(self) -> bool:
        return not self.home or self.home == identity.node_id()

    @property
    def is_shared(self) -> bool:
        return bool(self.remote_url and postgres())

    @property
    def path(self) -> str:
        """Of its checkout on this machine."""
        return self.home_path if self.is_at_home else self.place[0]

    @property
    def git_dir(self) -> str:
        return self.home_git_dir if self.is_at_home else self.place[1]

    @cached_property
    def place(self) -> tuple[str, str]:
        """Away from its home, the checkout that the user has mapped it to, or else a clone. With git's folder."""
        with suppress(FileNotFoundError):
            path, git_dir = json.loads((self.folder / "place").read_bytes())
            return path, git_dir
        return str(self.clone), str(self.clone / ".git")

    @property
    def is_here(self) -> bool:
        return self.is_at_home or Path(self.git_dir).is_dir()

    def require_here(self) -> None:
        if not self.is_here:
            where = "has yet to be cloned here" if self.is_shared else f"is only on {nodes.name_of(self.home)}"
            raise WrongState(f"The repository of {self.name} {where}, so this node cannot show it.", "ON_ANOTHER_NODE")

    def keep_place(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "place").write_text(json.dumps(self.place))

    @property
    def clone(self) -> Path:
        return self.folder / "clone"

    @property
    def folder(self) -> Path:
        """Where its worktrees and cache live."""
        return home() / "projects" / str(self.id)

    @property
    def umbrella_git_dir(self) -> Path:
        return self.folder / "umbrella" / ".git"

    @property
    def members(self) -> "list[Member]":
        return _MEMBERS.rows(self.id) if self.is_workspace else []

    def refuse_in_a_workspace(self, what: str, instead: str) -> None:
        if self.is_workspace:
            message = f"{self.name} is a workspace of several repositories, so it has no {what}. {instead}"
            raise WrongState(message, "NOT_IN_A_WORKSPACE")


class Member(Row):
    id = AutoField()
    project = ForeignKeyField(Project, index=False, backref="+")
    path = TextField()  # Relative to the project's.
    target_branch = TextField()

    class Meta:
        indexes = ((("project", "path"), True),)


_MEMBERS = Prepared(lambda project: Member.select().where(Member.project == project).order_by(Member.path))
_EVERY = Prepared(lambda: Project.select().where(~Project.removed).order_by(Project.id))


def every() -> list[Project]:
    return _EVERY.rows()


def pick(wanted: str | int | None) -> Project:
    """The project with this id, name or path. With none named, the only one."""
    candidates = every()
    if wanted:
        by_id = [project for project in candidates if str(project.id) == str(wanted)]
        candidates = by_id or [project for project in candidates if wanted in (project.name, project.path)]
        if not candidates:
            raise NotFound(f"There is no project {one_line(str(wanted))}.", "PROJECT_NOT_FOUND")
    if not candidates:
        raise BadInput("There is no project yet. Add one with `fusion project add PATH`.", "NO_PROJECT")
    if len(candidates) > 1:
        choices = listed([f"{project.id} ({project.name})" for project in candidates])
        raise BadInput(f"Say which project, with projectId or --project. There are {choices}.", "PROJECT_REQUIRED")
    return candidates[0]


def at(path: str) -> Project | None:
    return next((project for project in every() if project.path == os.path.realpath(path)), None)


def holding(folder: Path) -> Project | None:
    """The innermost project whose checkout, or one of whose worktrees, contains `folder`."""
    around = [each for each in every() if folder.is_relative_to(each.path) or folder.is_relative_to(each.folder)]
    return max(around, key=lambda project: len(project.path), default=None)
