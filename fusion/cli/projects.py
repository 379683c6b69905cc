import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, say
from fusion.store import projects
from fusion.store.database import open_database
from fusion.tasks import configuration, documents


@click.group()
def project() -> None:
    """Add, list and remove repositories."""
    open_database()


@project.command()
@click.argument("path", default=".")
@click.option("--branch", help="The branch that work lands on. Default: the one that is checked out.")
@json_option
def add(path: str, branch: str | None, as_json: bool) -> None:
    """Put a git repository on the board."""
    added = documents.project(configuration.add_project(path, branch))
    if as_json:
        print_json(added)
    else:
        say(f"{added['name']} is project {added['id']}. Its tasks land on {added['targetBranch']}.")


@project.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects."""
    found = [documents.project(each) for each in projects.every()]
    if as_json:
        print_json(found)
    elif found:
        print_table([str(each["id"]), each["name"], each["targetBranch"], each["path"]] for each in found)
    else:
        say("No projects yet. Add one with `fusion project add PATH`.")


@project.command()
@click.argument("which", metavar="PROJECT")
def remove(which: str) -> None:
    """Take a project off the board. Its tasks and their work are kept."""
    removed = chosen_project(which)
    configuration.remove_project(removed)
    say(f"Removed {removed.name}. Adding {removed.path} again brings its tasks back.")
