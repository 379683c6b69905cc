"""The process that runs `serve` stays as gunicorn's master, and so imports as little as it can."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import click

from fusion import server
from fusion.engine import presence
from fusion.errors import DatabaseLost, FusionError
from fusion.text import counted, printable

if TYPE_CHECKING:
    from fusion.store.projects import Project

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


def node_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--label", "labels", multiple=True, help="In a cluster, a word by which tasks can be pinned here."
        ),
        click.option("--capacity", type=click.IntRange(0, 1000), help="In a cluster, its tasks at once. Default: 8."),
        click.option("--name", help="In a cluster, this node's name. Default: the machine's."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--repo", metavar="PATH", help="A git repository, or a folder of them, to add as a project.")
@host_option
@click.option("--port", default=4040, show_default=True, type=click.IntRange(0, 65535))
@node_options
@click.option("--announce", "announces", is_flag=True, help="Let `fusion node discover` find it on the local network.")
def serve(repo: str | None, host: str, port: int, announces: bool, **node: Any) -> None:
    """Run the board and its engine."""
    if announces:
        from fusion.cluster import discovery

        discovery.require_audible(host)
    login = _in_a_child(lambda: _login(_prepare(repo, node)))
    site = server.Site(host, server.listen(host, port))
    if announces:
        site = replace(
            site, alongside=partial(discovery.announcing, node["name"], host, site.listener.getsockname()[1])
        )
    _say_where(site, login)
    server.serve(site)


@click.command()
@node_options
def worker(**node: Any) -> None:
    """Add this machine's capacity to a board on PostgreSQL. It serves no pages."""
    with server.settling_in():
        from fusion import wiring
        from fusion.cluster import membership
        from fusion.store import projects
        from fusion.store.database import open_database

    open_database()
    presence.claim().close()
    joined, ended = membership.join(membership.Wishes(**node)), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ended.set())
    server.log_to_stderr()
    with wiring.working():
        click.echo(f"The node {joined.name} is at work, with room for {counted(joined.capacity, 'task')}.")
        for project in (each for each in projects.every() if not (each.is_shared or each.is_at_home)):
            click.echo(
                printable(f"It cannot work on {project.name} until you run `fusion project share` where that is.")
            )
        ended.wait()
    server.leave()


@click.command()
def token() -> None:
    """Print the access token."""
    from fusion.store.database import open_database
    from fusion.store.secrets import access_token

    open_database()
    click.echo(printable(access_token()))


def announce(site: server.Site, project: "Project | None") -> None:
    _say_where(site, _login(project))


def _prepare(repo: str | None, node: dict[str, Any]) -> "Project | None":
    from fusion.store import projects
    from fusion.store.database import open_database, postgres

    open_database()
    presence.claim().close()  # A server that is about to be refused changes nothing.
    if postgres() or node["capacity"] is not None or node["labels"]:
        from fusion.cluster import membership

        membership.join(membership.Wishes(**node, serves=True))
    if not repo:
        return None
    if project := projects.at(repo):
        return project
    import fusion.memory.memory
    import fusion.pipeline.nodes  # noqa: F401 - they register with `configuration`, and the node kinds
    from fusion.tasks.configuration import add_project

    return add_project(repo)


def _login(project: "Project | None") -> str:
    from fusion.store.secrets import access_token

    return "/login?" + urlencode({"token": access_token(), **({"projectId": project.id} if project else {})})


def _say_where(site: server.Site, login: str) -> None:
    click.echo(printable(f"Fusion is at {site.url}{login}"))


def _in_a_child(work: Callable[[], str]) -> str:
    """What `work` imports is gone when it ends. Its error is raised here."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            os.write(writer, work().encode())
            status = 0
        except (FusionError, DatabaseLost) as error:
            os.write(writer, str(error).encode(errors="replace"))
        except Exception:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(status)
    os.close(writer)
    with os.fdopen(reader, encoding="utf-8") as pipe:
        said = pipe.read()
    if os.waitpid(child, 0)[1]:
        raise FusionError(said or "Fusion could not open its data folder.")
    return said
