import click

from fusion import server
from fusion.cli.common import say
from fusion.store import projects
from fusion.store.database import open_database
from fusion.store.secrets import access_token

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@click.option("--repo", metavar="PATH", help="A git repository to add as a project.")
@host_option
@click.option("--port", default=4040, show_default=True, type=click.IntRange(0, 65535))
def serve(repo: str | None, host: str, port: int) -> None:
    """Run the board and its engine."""
    open_database()
    site = server.Site(host, server.listen(host, port))
    project = projects.at(repo) if repo else None
    if repo and not project:
        from fusion.tasks.configuration import add_project

        project = add_project(repo)
    announce(site, project)
    server.serve(site)


@click.command()
def token() -> None:
    """Print the access token."""
    open_database()
    say(access_token())


def announce(site: server.Site, project: projects.Project | None) -> None:
    from urllib.parse import urlencode

    query = urlencode({"token": access_token(), **({"projectId": project.id} if project else {})})
    say(f"Fusion is at {site.url}/login?{query}")
