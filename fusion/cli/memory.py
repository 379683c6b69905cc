"""`fusion memory`."""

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
from fusion.errors import BadInput
from fusion.memory import chores, shapes
from fusion.memory.memory import of
from fusion.memory.names import LONG_TERM
from fusion.text import counted

file_argument = click.argument("file", default=LONG_TERM)
job_argument = click.argument("job", type=click.Choice(list(chores.CHORES)))


@click.group()
def memory() -> None:
    """Read, search and tend what the project has learned."""
    open_board()


@memory.command()
@file_argument
@click.option("--earlier", type=click.IntRange(1), metavar="ID", help="One that `versions` lists.")
@project_option
@json_option
def show(file: str, earlier: int | None, project: str | None, as_json: bool) -> None:
    """Print MEMORY.md, or another file."""
    found = of(chosen_project(project))
    shown = shapes.earlier_content(found.version(earlier)) if earlier else shapes.file(found, file)
    if as_json:
        print_json(shown)
    elif shown["content"]:
        say(shown["content"].removesuffix("\n"))


@memory.command("list")
@project_option
@json_option
def list_files(project: str | None, as_json: bool) -> None:
    """List the files."""
    files = sorted(of(chosen_project(project)).files())
    if as_json:
        print_json(files)
    else:
        say("\n".join(files) or "The memory is empty. Add to it with `fusion memory note TEXT`.")


@memory.command()
@file_argument
@click.option("--version", help="As `show --json` gave it. The file is left alone if it has changed since.")
@project_option
def write(file: str, version: str | None, project: str | None) -> None:
    """Replace MEMORY.md, or another file, with standard input. The version before is kept."""
    if not (text := words("-")):  # As a failed command leaves it.
        raise BadInput(f"Standard input is empty, so {file} is unchanged. To clear it, give a blank line.")
    of(chosen_project(project)).save(file, text, version)
    say(f"Saved {file}.")


@memory.command()
@click.argument("text", nargs=-1, required=True)
@project_option
def note(text: tuple[str, ...], project: str | None) -> None:
    """Add a line to today's notes. With `-`, it is read from standard input."""
    say(f"Noted in {of(chosen_project(project)).note(click.format_filename(words(text)))}.")


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", default=10, show_default=True, type=click.IntRange(1, 100))
@project_option
@json_option
def search(query: tuple[str, ...], limit: int, project: str | None, as_json: bool) -> None:
    """Find passages with any of some words, the best first."""
    found = of(chosen_project(project)).search(words(query), limit)
    if as_json:
        print_json([shapes.passage(each) for each in found])
    else:
        say("\n\n".join(f"{each.file}:{each.line}\n{each.text}" for each in found) or "Nothing has these words.")


@memory.command()
@file_argument
@project_option
@json_option
def versions(file: str, project: str | None, as_json: bool) -> None:
    """List a file's earlier versions."""
    found = [shapes.version(each) for each in of(chosen_project(project)).versions(file)]
    if as_json:
        print_json(found)
    elif found:
        print_table(
            (str(each["id"]), each["replacedAt"], f"before {each['replacedBy']}", counted(each["size"], "character"))
            for each in found
        )
    else:
        say(f"{file} has no earlier version.")


@memory.command()
@click.argument("version_id", metavar="ID", type=click.IntRange(1))
@project_option
def restore(version_id: int, project: str | None) -> None:
    """Bring an earlier version back."""
    say(f"Restored {of(chosen_project(project)).restore(version_id).file}.")


@memory.command()
@project_option
@json_option
def jobs(project: str | None, as_json: bool) -> None:
    """Show where compaction, insight extraction and dreams stand."""
    found = [shapes.job(each) for each in chores.states(chosen_project(project)).values()]
    if as_json:
        print_json(found)
    else:
        print_table(
            (each["name"], each["status"], each["schedule"] or "no schedule", each["reason"] or each["outcome"])
            for each in found
        )


@memory.command()
@job_argument
@project_option
def run(job: str, project: str | None) -> None:
    """Start a job now. The server's engine runs it."""
    chores.start(chosen_project(project), chores.named(job))
    say("Queued. `fusion memory jobs` shows how it goes.")


@memory.command()
@job_argument
@project_option
def cancel(job: str, project: str | None) -> None:
    """Stop a job's run. Its schedule stays."""
    chores.cancel(chosen_project(project), chores.named(job))
    say("Cancelled.")
