import click

from fusion.cli.common import chosen_project, open_board, project_option
from fusion.store import projects


@click.command()
@project_option
def mcp(project: str | None) -> None:
    """Serve the board to an MCP client, over standard input and output."""
    open_board()
    if project:
        chosen_project(project)  # A wrong name is refused now, and not at the client's first call.
    from fusion.mcp import server, transports

    transports.over_stdio(server.for_board(lambda wanted: projects.pick(wanted) if wanted else chosen_project(project)))
