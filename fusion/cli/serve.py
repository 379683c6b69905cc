"""The process that runs `serve` stays as gunicorn's master, and so imports as little as it can."""

import os
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import click

from fusion import server
from fusion.engine import presence
from fusion.errors import DatabaseLost, FusionError
from fusion.text import printable

if TYPE_CHECKING:
    from fusion.store.projects import Project

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@click.option("--repo", metavar="PATH", help="A git repository, or a folder of them, to add as a project.")
@host_option
@click.option("--port", default=4040, show_default=True, type=click.IntRange(0, 65535))
def serve(repo: str | None, host: str, port: int) -> None:
    """Run the board and its engine."""
    login = _in_a_child(lambda: _login(_prepare(repo)))
    site = server.Site(host, server.listen(host, port))
    _say_where(site, login)
    server.serve(site)


@click.command()
def token() -> None:
    """Print the access token."""
    from fusion.store.database import open_database
    from fusion.store.secrets import access_token

    open_database()
    click.echo(printable(access_token()))


def announce(site: server.Site, project: "Project | None") -> None:
    _say_where(site, _login(project))


def _prepare(repo: str | None) -> "Project | None":
    from fusion.store import projects
    from fusion.store.database import open_database

    open_database()
    if not repo:
        return None
    if project := projects.at(repo):
        return project
    import fusion.pipeline.nodes  # noqa: F401 - registers the node kinds
    from fusion.tasks.configuration import add_project

    presence.claim().close()  # A server that is about to be refused adds nothing.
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
