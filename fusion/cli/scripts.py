import shlex
import sys

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say, words
from fusion.store.database import open_database
from fusion.text import one_line
from fusion.workbench import script_runs, scripts, spots


@click.group()
def script() -> None:
    """Save a project's commands under names, and run them."""
    open_database()


@script.command("list")
@project_option
@json_option
def list_scripts(project: str | None, as_json: bool) -> None:
    """List the saved scripts."""
    saved = scripts.of(chosen_project(project))
    if as_json:
        print_json([each.document() for each in saved])
    elif saved:
        print_table([each.name, one_line(each.command)] for each in saved)
    else:
        say("No scripts yet. Save one with `fusion script add NAME COMMAND`.")


@script.command()
@click.argument("name")
@click.argument("command", nargs=-1, required=True)
@click.option("--replace", is_flag=True, help="Change the script if there is one of this name.")
@project_option
def add(name: str, command: tuple[str, ...], replace: bool, project: str | None) -> None:
    """Save COMMAND: one quoted shell line, the words after `--`, or `-` to read standard input."""
    text = words(command) if len(command) == 1 else shlex.join(command)
    say(f"Saved {scripts.add(chosen_project(project), name, text, replace=replace).name}.")


@script.command()
@click.argument("name")
@project_option
def remove(name: str, project: str | None) -> None:
    """Remove a script."""
    scripts.remove(removed := scripts.find(chosen_project(project), name))
    say(f"Removed {name}, which was: {removed.command}")


@script.command()
@click.argument("name")
@click.option("--task", help="Run it in this task's worktree, in the sandbox and without input.")
@project_option
def run(name: str, task: str | None, project: str | None) -> None:
    """Run a script in this terminal, and exit with its code."""
    spot = spots.pick(chosen_project(project), task)
    sys.exit(script_runs.run_here(spot, scripts.find(spot.project, name), lambda line: say(line, nl=False)))
