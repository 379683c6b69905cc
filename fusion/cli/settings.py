import json

import click

from fusion.cli.common import chosen_project, json_option, open_board, print_json, print_table, project_option, say
from fusion.store import projects
from fusion.store import settings as stored
from fusion.tasks import configuration, documents


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--reset", is_flag=True, help="Restore KEY's default.")
@click.option("--global", "globally", is_flag=True, help="The settings that all projects share.")
@project_option
@json_option
def settings(
    key: str | None, value: str | None, reset: bool, globally: bool, project: str | None, as_json: bool
) -> None:
    """Show all settings with their sources, show KEY, or set it to VALUE."""
    if reset and (key is None or value is not None):
        raise click.UsageError("--reset takes a KEY and no VALUE.")
    open_board()
    scope = None if globally or not (project or projects.every()) else chosen_project(project)
    if key is not None:
        stored.about(key)
        if reset or value is not None:
            configuration.change_settings(scope, {key: value})
    values, sources = documents.settings_values(scope), documents.settings_sources(scope)
    if as_json:
        print_json({key: values[key]} if key else values)
    elif key:
        say(_plain(values[key]))
    else:
        print_table([name, sources[name], _plain(value)] for name, value in values.items())


def _plain(value: object) -> str:
    return value if isinstance(value, str) else ", ".join(value) if isinstance(value, tuple) else json.dumps(value)
