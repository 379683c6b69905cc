import sys

import click

from fusion.cli.common import (
    chosen_project,
    json_option,
    open_board,
    print_json,
    print_table,
    project_option,
    say,
    words,
)
from fusion.forges import connections, documents, issues, pulls
from fusion.forges.forge import MOST_ISSUES
from fusion.forges.models import PROVIDERS, ForgeConnection
from fusion.forges.schemas import Connect, Import, Watch
from fusion.tasks.models import find
from fusion.text import one_line


@click.group()
def forge() -> None:
    """Connect a project to GitHub or GitLab."""
    open_board()


@forge.command()
@click.option("--provider", type=click.Choice(list(PROVIDERS)))
@click.option("--url", help="The site's address, such as https://github.com.")
@click.option("--repository", help="As owner/name.")
@click.option("--remote", help="The git remote to push to. Default: origin.")
@click.option("--with-token", is_flag=True, help="Ask for a token to save, or read it from standard input.")
@project_option
@json_option
def connect(with_token: bool, project: str | None, as_json: bool, **given: str | None) -> None:
    """Connect. What is left out stays as it is, or is worked out from the git remote."""
    if with_token:
        given["token"] = click.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else words(["-"])
    wanted = Connect.parse({name: value for name, value in given.items() if value})
    _show(connections.connect(chosen_project(project), wanted), as_json)


@forge.command()
@project_option
@json_option
def status(project: str | None, as_json: bool) -> None:
    """Show the connection."""
    _show(connections.required(chosen_project(project)), as_json)


@forge.command()
@project_option
def disconnect(project: str | None) -> None:
    """Disconnect. Pull requests stay as they are."""
    say(f"Disconnected from {connections.disconnect(chosen_project(project)).place}.")


@forge.command()
@click.argument("name")
@click.option("--trust", is_flag=True, help="Start them without waiting for a person.")
@project_option
@json_option
def label(name: str, trust: bool, project: str | None, as_json: bool) -> None:
    """Make tasks of the issues that have this label. An empty NAME turns that off."""
    _show(connections.watch(chosen_project(project), Watch.parse({"label": name, "trusted": trust})), as_json)


@forge.command()
@click.argument("task")
@json_option
def pull(task: str, as_json: bool) -> None:
    """Show a task's pull request, with its checks and reviews as last read."""
    found = pulls.required(find(task))
    if as_json:
        print_json(documents.pull(found))
        return
    say(f"{found.title.capitalize()} is {found.state}: {found.url}")
    print_table([each["result"], each["name"], each["url"]] for each in found.checks)
    print_table([each["verdict"], each["author"]] for each in found.reviews)


@click.group()
def issue() -> None:
    """List a project's issues on GitHub or GitLab, and make tasks of them."""
    open_board()


@issue.command("list")
@click.argument("search", nargs=-1)
@project_option
@json_option
def list_issues(search: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """List the open issues, or those with these words in their title, author or labels."""
    found = issues.listing(issues.current(chosen_project(project)), " ".join(search), limit=MOST_ISSUES)
    if as_json:
        print_json([documents.issue(each) for each in found])
    elif found:
        print_table([f"#{each.issue.number}", each.task_id or "", one_line(each.issue.title)] for each in found)
    else:
        say("No open issue matches." if search else "There are no open issues.")


@issue.command("import")
@click.argument("numbers", nargs=-1, required=True)
@click.option("--start", is_flag=True, help="Start them at once. Read them first: anyone may have written them.")
@project_option
@json_option
def take(numbers: tuple[str, ...], start: bool, project: str | None, as_json: bool) -> None:
    """Make tasks of issues. They wait for you to start them."""
    wanted = Import.parse({"numbers": [each.removeprefix("#") for each in numbers], "start": start})
    done = issues.take(chosen_project(project), wanted)
    if as_json:
        print_json([documents.imported(each) for each in done])
    else:
        say("\n".join(each.sentence for each in done))


def _show(connection: ForgeConnection, as_json: bool) -> None:
    if as_json:
        print_json(documents.forge(connection))
        return
    say(f"Connected to {connection.place} as {connection.account} (token: {connection.token_source}).")
    say(f"{connection.watching} {connection.problem}".strip())
