"""A project's forge, its open issues as last read, and each task's pull request."""

from urllib.parse import urlsplit

from peewee import (
    BooleanField,
    CharField,
    CompositeKey,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.forges.forge import Forge, State
from fusion.forges.github import GitHub
from fusion.forges.gitlab import GitLab
from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Task

PROVIDERS: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab}


class ForgeConnection(Row):
    project = ForeignKeyField(Project, primary_key=True)
    project_id: int
    provider = CharField()
    url = TextField()
    repository = TextField()
    remote = TextField()
    account = TextField()
    token_source = TextField()
    label = TextField(default="")
    trust_label = BooleanField(default=False)
    problem = TextField(default="")
    is_stuck = BooleanField(default=False)  # The problem will not pass by itself.
    quiet_looks = IntegerField(default=0)
    listed_at = DoubleField(default=0)

    @property
    def kind(self) -> type[Forge]:
        return PROVIDERS[self.provider]

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def place(self) -> str:
        """Tells its repository from all others."""
        return f"{self.host}/{self.repository}".lower()

    @property
    def source(self) -> str:
        return f"{self.provider}-issue"

    @property
    def watching(self) -> str:
        then = "start at once" if self.trust_label else "wait for you to start them"
        return f"Issues labelled {self.label} become tasks that {then}." if self.label else "No label is watched."


class ForgeIssue(Row):
    project_id = IntegerField()
    number = IntegerField()
    title = TextField()
    author = TextField()
    labels = JSONField()
    url = TextField()
    body = TextField()

    class Meta:
        primary_key = CompositeKey("project_id", "number")


class PullRequest(Row):
    """It exists from the moment its branch has a name, which is before it has a number."""

    task = ForeignKeyField(Task, primary_key=True)
    task_id: str
    project_id = IntegerField()
    provider = CharField()
    place = TextField()
    branch = TextField()
    pushed = CharField(default="")  # The head that Fusion last tested and found or put on the branch.
    pushed_at = DoubleField(default=0)
    number = IntegerField(null=True)
    url = TextField(default="")
    state = CharField(default="")
    checks = JSONField(default=list)
    reviews = JSONField(default=list)
    unheard = IntegerField(default=0)  # Comments by people who cannot write to the repository.
    digest = CharField(default="")

    class Meta:
        indexes = ((("project_id", "state"), False),)

    @property
    def kind(self) -> type[Forge]:
        return PROVIDERS[self.provider]

    @property
    def title(self) -> str:
        return self.kind.title(self.number)

    @property
    def is_open(self) -> bool:
        return self.state == State.OPEN
