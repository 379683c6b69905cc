import time

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, say
from fusion.operations import audit as trail
from fusion.operations import documents
from fusion.store.database import open_database
from fusion.store.events import Area, Event
from fusion.text import one_line


@click.command()
@click.option("--task", metavar="ID")
@click.option("--run", help="One attempt at one step. --json shows each event's.")
@click.option("--agent", help="user, engine, or an agent's role.")
@click.option("--phase", help="A node of the workflow, or a kind of job.")
@click.option("--area", type=click.Choice([each.value for each in Area]))
@click.option("--project", help="A project's id, name or path. Default: all of them.")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(1, 100_000), help="How many, at most.")
@json_option
def audit(project: str | None, limit: int, as_json: bool, **given: str | None) -> None:
    """Show the latest changes to git, the database and files."""
    open_database()
    filters = trail.parse({**given, "projectId": project and str(chosen_project(project).id)})
    found = trail.latest(filters, limit)[::-1]
    if as_json:
        print_json([documents.event(event) for event in found])
    elif found:
        print_table(map(_row, found))
    else:
        say("No changes match." if filters else "Nothing has changed yet.")


def _row(event: Event) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.at))
    return [when, event.area, event.subject, event.actor, event.phase or "", one_line(event.text or event.kind, 200)]
