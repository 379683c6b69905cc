"""Connections, issues and pull requests as JSON, the same for the API and for `--json`."""

from typing import Literal

from typing_extensions import TypedDict

from fusion.forges.forge import Result, State
from fusion.forges.issues import Imported, Listed
from fusion.forges.models import ForgeConnection, PullRequest
from fusion.tasks.shapes import fill

Provider = Literal["github", "gitlab"]


class Forge(TypedDict):
    """`tokenSource` is `saved`, `gh` or the name of a variable. `problem` is empty while all is well."""

    projectId: int
    provider: Provider
    url: str
    repository: str
    remote: str
    account: str
    tokenSource: str
    label: str
    trusted: bool
    problem: str


class Issue(TypedDict):
    """`body` is only its start. `taskId` names the task that it has become."""

    number: int
    title: str
    body: str
    author: str
    labels: list[str]
    url: str
    taskId: str | None


class ImportedIssue(TypedDict):
    """`created` is false if it was a task already."""

    number: int
    taskId: str
    created: bool


class PullCheck(TypedDict):
    name: str
    result: Result
    url: str


class PullReview(TypedDict):
    """`outdated` is an approval of an earlier head."""

    author: str
    verdict: Literal["approved", "changes", "outdated"]


class Pull(TypedDict):
    """`pushed` is the head that Fusion has tested. `unheard` counts comments by people without write access."""

    taskId: str
    provider: Provider
    number: int
    url: str
    state: State
    branch: str
    pushed: str
    checks: list[PullCheck]
    reviews: list[PullReview]
    unheard: int


def forge(row: ForgeConnection) -> Forge:
    return fill(Forge, row, trusted=row.trust_label)


def issue(listed: Listed) -> Issue:
    return fill(Issue, listed.issue, taskId=listed.task_id)


def imported(done: Imported) -> ImportedIssue:
    return {"number": done.number, "taskId": done.task.id, "created": done.is_new}


def pull(row: PullRequest) -> Pull:
    return fill(Pull, row)
