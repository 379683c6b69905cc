import sys
from pathlib import Path

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say, words
from fusion.engine import presence
from fusion.plugins import copies, documents, models, plugins, scaffold
from fusion.plugins.models import Plugin
from fusion.store.database import open_database
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.text import one_line

id_argument = click.argument("plugin_id", metavar="ID")


@click.group()
def plugin() -> None:
    """Write, install and manage a project's plugins."""


@plugin.command()
@click.argument("name", type=click.Path(path_type=Path))
def create(name: Path) -> None:
    """Write a working plugin, with its test, in the folder NAME."""
    made, where = scaffold.create(name.absolute()), name if name.is_absolute() else f"./{name}"
    say(f"Wrote {made.name}. Test it with `pytest {where}`, and run it with `fusion plugin install {where}`.")


@plugin.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
def skill(folder: Path | None) -> None:
    """Put the skill create-fusion-plugin in FOLDER, such as .claude/skills. Default: where Fusion's agents find it."""
    say(f"Wrote {scaffold.write_skill(folder or home() / 'skills')}.")


@plugin.command()
@click.argument("path")
@click.option("--yes", is_flag=True, help="Do not ask whether you trust it.")
@project_option
@json_option
def install(path: str, yes: bool, project: str | None, as_json: bool) -> None:
    """Install and enable the plugin in the folder PATH, or an example or an installed package by its name."""
    chosen, source = _project(project), copies.source_named(path)
    say(plugins.TRUST, err=as_json)
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Do you trust {source}?", abort=True, err=True)
    _report("Installed", plugins.install(chosen, source), as_json)


@plugin.command("list")
@project_option
@json_option
def list_plugins(project: str | None, as_json: bool) -> None:
    """List the project's plugins, and what else can be installed by name."""
    found = models.of(_project(project))
    if as_json:
        return print_json([documents.plugin(each) for each in found])
    print_table([each.slug, each.version, each.state, each.error or each.reason or each.name] for each in found)
    others = [each for each in copies.on_offer() if each not in (row.source for row in found)]
    say(f"{'' if found else 'No plugins yet. '}`fusion plugin install` takes {', '.join(['a folder', *others])}.")
    return None


@plugin.command()
@id_argument
@project_option
@json_option
def enable(plugin_id: str, project: str | None, as_json: bool) -> None:
    """Start a plugin, or start it anew."""
    _report("Enabled", plugins.set_enabled(_project(project), plugin_id, True), as_json)


@plugin.command()
@id_argument
@project_option
@json_option
def disable(plugin_id: str, project: str | None, as_json: bool) -> None:
    """Stop a plugin. Its settings and data are kept."""
    _report("Disabled", plugins.set_enabled(_project(project), plugin_id, False), as_json)


@plugin.command()
@id_argument
@project_option
@json_option
def reload(plugin_id: str, project: str | None, as_json: bool) -> None:
    """Take a plugin's files again. If they do not load, the old version goes on."""
    _report("Reloaded", plugins.reload(_project(project), plugin_id), as_json)


@plugin.command()
@id_argument
@project_option
def remove(plugin_id: str, project: str | None) -> None:
    """Remove a plugin, with its settings and data. Its own folder is left alone."""
    say(f"Removed {plugins.remove(_project(project), plugin_id).name}.")


@plugin.command()
@id_argument
@click.argument("key", required=False)
@click.argument("value", required=False)
@project_option
@json_option
def settings(plugin_id: str, key: str | None, value: str | None, project: str | None, as_json: bool) -> None:
    """Show a plugin's settings, or set one. An empty VALUE restores the default, and `-` reads standard input."""
    if key and value is not None:
        saved = plugins.configure(_project(project), plugin_id, {key: words([value])})
        return _report("Saved the settings of", saved, as_json)
    shown = documents.plugin(models.find(_project(project), plugin_id))
    values = {name: each for name, each in shown["settings"].items() if key in (None, name)}
    if as_json:
        return print_json(values)
    secrets = [name for name, each in shown["settingsSchema"].items() if each["type"] == "secret"]
    values |= {name: "(set)" if values[name] else "(not set)" for name in secrets if name in values}
    return print_table([name, one_line(" / ".join(str(each).splitlines()))] for name, each in values.items())


def _project(wanted: str | None) -> Project:
    open_database()
    return chosen_project(wanted)


def _report(done: str, row: Plugin, as_json: bool) -> None:
    if as_json:
        return print_json(documents.plugin(row))
    later = "It starts with the server." if row.is_loaded and not presence.engine_is_up() else ""
    return say(f"{done} {row.name} {row.version}. {row.reason or later}".strip())
