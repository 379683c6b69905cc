from pathlib import Path

import click

import fusion.memory.memory  # noqa: F401 - registers with `configuration`
from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say
from fusion.store import projects
from fusion.store.database import open_database
from fusion.store.projects import Project
from fusion.tasks import configuration, documents, workspaces
from fusion.text import listed


@click.group()
def project() -> None:
    """Add, list and remove repositories and workspaces."""
    open_database()


@project.command()
@click.argument("path", default=".")
@click.option("--branch", help="The branch that work lands on. Default: the one that is checked out.")
@json_option
def add(path: str, branch: str | None, as_json: bool) -> None:
    """Put a git repository on the board, or a plain folder of repositories as one workspace.

    In a cluster, PATH may be a remote's address. The project is then cloned, and shared from the start.
    """
    from fusion.cluster import projects as sharing

    row = (sharing.add_by_address if sharing.is_an_address(path) else configuration.add_project)(path, branch)
    added = documents.project(row)
    if as_json:
        print_json(added)
    elif row.is_workspace:
        say(f"{row.name} is project {row.id}, a workspace. Its tasks land in:")
        _print_members(row, as_json=False)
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


@project.command()
@click.option("--remote", default="origin", show_default=True, help="One that every node can fetch from and push to.")
@click.option("--undo", is_flag=True, help="Bring its work back to this node, and land here again.")
@project_option
def share(remote: str, undo: bool, project: str | None) -> None:
    """Let every node of the cluster work on it. Its checkpoints and landings are then pushed to its remote."""
    from fusion.cluster import projects as sharing

    chosen = chosen_project(project)
    if undo:
        sharing.stop_sharing(chosen)
        return say(f"The tasks of {chosen.name} run and land here again.")
    lacks = sharing.share(chosen, remote)
    warning = f" Their clones lack {listed(lacks)}: `fusion project map` gives a node a checkout of your own."
    return say(f"Every node can now work on {chosen.name}, which lands on {remote}.{warning * bool(lacks)}")


@project.command("map")
@click.argument("which", metavar="PROJECT")
@click.argument("path", default=".")
def map_project(which: str, path: str) -> None:
    """Have this node use its own checkout of a shared project, in place of a clone."""
    from fusion.cluster import projects as sharing

    sharing.map_to(chosen := projects.pick(which), path)
    say(f"On this node {chosen.name} is at {chosen.path}.")


@project.group()
def repo() -> None:
    """List, add and remove the repositories of a workspace."""


@repo.command("list")
@project_option
@json_option
def list_repos(project: str | None, as_json: bool) -> None:
    """List them, with their target branches."""
    _print_members(workspaces.required(chosen_project(project)), as_json)


@repo.command("add")
@click.argument("path")
@click.option("--branch", help="The branch that work lands on. Default: the one that is checked out.")
@project_option
@json_option
def add_repo(path: str, branch: str | None, project: str | None, as_json: bool) -> None:
    """Add a repository that is inside the workspace's folder, or change its target branch."""
    workspaces.add_member(chosen := chosen_project(project), _from_here(chosen, path), branch)
    _print_members(chosen, as_json)


@repo.command("remove")
@click.argument("path")
@project_option
@json_option
def remove_repo(path: str, project: str | None, as_json: bool) -> None:
    """Leave a repository out. Nothing in it is changed."""
    workspaces.remove_member(chosen := chosen_project(project), _from_here(chosen, path))
    _print_members(chosen, as_json)


def _from_here(workspace: Project, path: str) -> str:
    """As the shell would read it, if that is a checkout in the workspace. Otherwise it is relative to the workspace."""
    here = Path(path).absolute()
    return str(here) if here.is_relative_to(workspace.path) and any(here.glob(".git")) else path


def _print_members(workspace: Project, as_json: bool) -> None:
    members = documents.project(workspace)["repositories"]
    if as_json:
        print_json(members)
        return
    print_table([each["path"], each["targetBranch"]] for each in members)
    if others := workspaces.left_out(workspace):
        say(f"Left out: {listed(others, 50)}. `fusion project repo add NAME` adds one, or says why it cannot.")
