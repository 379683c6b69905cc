"""Tying a project to its repository on a forge."""

import re
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from peewee import ModelSelect

from fusion.engine import jobs
from fusion.errors import BadInput, WrongState
from fusion.forges import tokens
from fusion.forges.client import Refused, Unavailable
from fusion.forges.forge import Forge
from fusion.forges.models import ForgeConnection, ForgeIssue
from fusion.forges.schemas import Connect, Watch
from fusion.repo.repository import Repository
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import needs, transition
from fusion.tasks.models import Task
from fusion.tasks.needs import Need

POLL_JOB = "forge-poll"
SEEN, REFUSED = "forge_seen", "refused"
"""In a waiting task's context: the digest of the pull request as it last saw it, or that the forge refused it."""

_REMOTE = re.compile(r"(?:(\w+)://)?(?:[^/]*@)?([\w.-]+)(?(1)(:\d+)?/|:/?)([\w./-]+?)(?:\.git)?/?", re.ASCII)


class NotConnected(WrongState):
    code = "NOT_CONNECTED"


@dataclass(frozen=True)
class Guess:
    provider: str = ""
    url: str = ""
    repository: str = ""


def of(project: Project) -> ForgeConnection | None:
    return ForgeConnection.with_id(project.id)


def required(project: Project) -> ForgeConnection:
    if found := of(project):
        return found
    _refuse_a_workspace(project)
    how = "Connect it on the Issues page, or with `fusion forge connect`."
    raise NotConnected(f"{project.name} is not connected to GitHub or GitLab. {how}")


def _refuse_a_workspace(project: Project) -> None:
    instead = "Land with the mergeStrategy direct, or add the repository as a project of its own."
    project.refuse_in_a_workspace("issues or pull requests", instead)


def reach(connection: ForgeConnection) -> Forge:
    token = tokens.find(connection.project_id, connection.provider, connection.host)
    return connection.kind(connection.url, connection.repository, token.value)


def guess(remote_url: str) -> Guess:
    """The port of an SSH address is not that of the web site."""
    if not (found := _REMOTE.fullmatch(remote_url)):
        return Guess()
    scheme, host, port, path = found.groups("")
    host = host.lower().removeprefix("ssh.").removeprefix("altssh.")
    provider = "gitlab" if "gitlab" in host else "github" if "github" in host or host.endswith(".ghe.com") else ""
    return Guess(provider, f"{scheme}://{host}{port}" if scheme in ("http", "https") else f"https://{host}", path)


def remote_url(project: Project, remote: str = "origin") -> str:
    project.require_here()
    return Repository(project).config.get(f"remote.{remote}.url")


def connect(project: Project, given: Connect) -> ForgeConnection:
    """Nothing is stored, the token included, unless the forge accepts it."""
    _refuse_a_workspace(project)
    old = of(project)
    remote = given.remote or (old.remote if old else "origin")
    known = old or guess(remote_url(project, remote))
    address = urlsplit((given.url or known.url).rstrip("/"))
    url = address._replace(netloc=address.netloc.lower()).geturl()
    provider = given.provider or guess(f"{url}/a/b").provider or known.provider
    if old and url == old.url:
        provider = given.provider or old.provider
    repository = (given.repository or known.repository).removesuffix(".git")
    if missing := [
        name for name, value in (("url", url), ("repository", repository), ("provider", provider)) if not value
    ]:
        raise BadInput(f"Give the {missing[0]}: the git remote {remote} does not tell it.")
    new = ForgeConnection(project=project, provider=provider, url=url, repository=repository, remote=remote)
    token = tokens.Token(given.token, tokens.SAVED) if given.token else tokens.find(project.id, provider, new.host)
    new.account, new.token_source = _account(new, token.value), token.source
    with transaction():
        if old and old.host != new.host:
            tokens.save(project.id, old.host, None)
        if given.token:
            tokens.save(project.id, new.host, given.token)
        if old and old.place == new.place:
            new.label, new.trust_label = old.label, old.trust_label
        _forget(project)
        new.save(force_insert=True)
        _announce(project, f"Connected to {new.place} as {new.account}.")
        look_soon(project.id)
    return new


def disconnect(project: Project) -> ForgeConnection:
    """Pull requests stay as they are. The saved token is forgotten."""
    with transaction():
        old = required(project)
        _forget(project)
        tokens.save(project.id, old.host, None)
        _announce(project, f"Disconnected from {old.place}.")
    return old


def watch(project: Project, given: Watch) -> ForgeConnection:
    with transaction():
        connection = required(project)
        connection.label, connection.trust_label = given.label, given.trusted and bool(given.label)
        connection.save()
        events.record("forge:changed", connection.watching, project.id)
        look_soon(project.id)
    return connection


def look_now(project: Project) -> ForgeConnection:
    with transaction():
        connection = required(project)
        look_soon(project.id)
    return connection


def look_soon(project_id: int, within: float = 0) -> None:
    """The caller holds the transaction."""
    ForgeConnection.update(quiet_looks=0).where(ForgeConnection.project == project_id).execute()
    jobs.ensure(POLL_JOB, f"{POLL_JOB}-{project_id}", project_id, at=time.time() + within)


def note_problem(connection: ForgeConnection, error: Exception | None) -> None:
    """One that will not pass by itself goes to the inbox. The caller holds the transaction."""
    problem, is_stuck = str(error or ""), bool(error) and not isinstance(error, Unavailable)
    differs = (ForgeConnection.problem != problem) | (ForgeConnection.is_stuck != is_stuck)
    ours = ForgeConnection.project == connection.project_id
    if ForgeConnection.update(problem=problem, is_stuck=is_stuck).where(ours, differs).execute():
        announce(Change(connection.project_id))
        if is_stuck:
            events.record("forge:failed", problem, connection.project_id)


def _account(connection: ForgeConnection, token: str) -> str:
    name = connection.kind.name
    try:
        return connection.kind(connection.url, connection.repository, token).account()
    except (LookupError, TypeError):
        raise Refused(f"What {connection.url} sends is not the API of {name}. Check the address.") from None
    except Refused as error:
        if error.answer == 404:
            raise Refused(f"{name} has no repository {connection.place} that this token can see.") from None
        raise


def _forget(project: Project) -> None:
    ForgeConnection.delete().where(ForgeConnection.project == project).execute()
    ForgeIssue.delete().where(ForgeIssue.project_id == project.id).execute()


def _announce(project: Project, text: str) -> None:
    """Every card that waits on the forge looks again."""
    events.record("forge:changed", text, project.id)
    for task in list(Task.select().where(Task.project == project, Task.reason != "", ~Task.committing)):
        if task.context.get(SEEN) and task.node.kind.startswith("pr-"):
            transition.release(task, "")


def _stuck() -> "ModelSelect[ForgeConnection]":
    return ForgeConnection.select().join(Project).where(ForgeConnection.is_stuck, ~Project.removed)


def _need(each: ForgeConnection) -> Need:
    about = (needs.Kind.FAILURE, f"Fusion cannot work with {each.kind.name}", each.problem)
    path = f"/issues?projectId={each.project_id}"
    return Need("forge", f"forge-{each.project_id}", each.project_id, *about, since=0, path=path, about=each)


needs.SOURCES.append(needs.of_rows(_stuck, lambda limit: [_need(each) for each in _stuck()]))
