"""The reference pages of the manual, written from the declarations of settings, commands and routes."""

import json
from itertools import groupby
from pathlib import Path
from typing import get_args

import click
from annotated_types import Interval

from fusion.cli import main
from fusion.store import settings

FOLDER = Path(__file__).parents[2] / "docs/reference"


def pages(document):
    """Each page's text, by its path. `document` is the OpenAPI document."""
    made = {
        "settings.md": _page("Every setting", "[Settings](../settings.md) says where values come from.", _settings()),
        "cli.md": _page("Every command", "[CLI](../cli.md) has the rules. `--help` explains each option.", _commands()),
        "api.md": _page("Every route", "[API](../api.md) has the rules. Bold fields are required.", _routes(document)),
    }
    return {FOLDER / name: text for name, text in made.items()}


def leaves(command=main, words=()):
    """Each command that runs, after the words that name it."""
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield words, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from leaves(command.get_command(context, name), (*words, name))


def _page(title, lead, tables):
    return f"# {title}\n\n{lead} `make reference` writes this page.\n" + "".join(tables)


def _tables(heads, rows):
    """One table for each value in the rows' first place."""
    for title, part in groupby(rows, lambda row: row[0]):
        lines = ("| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row[1:]) for row in part)
        yield f"\n## {title}\n\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|\n" + " |\n".join(lines) + " |\n"


def _settings():
    return _tables(("Key", "On the page", "Default", "Values", "Notes"), map(_setting, settings.FIELDS))


def _setting(key):
    about, default = settings.about(key), settings.DEFAULTS[key]
    values = [f"`{each}`" for each in settings.options(key) if each]
    values += [f"{each.ge:,} to {each.le:,}" for each in get_args(settings.FIELDS[key].type) if type(each) is Interval]
    notes = [about.help, about.only and f"{about.only.title()} only."]
    notes.append(about.variable and f"Its default is `{about.variable}`.")
    shown = "" if default in ("", (), {}) else "`" + json.dumps(default).strip('"') + "`"
    return about.group, f"`{key}`", about.label, shown, ", ".join(values), " ".join(filter(None, notes))


def _commands():
    return _tables(("Command", "Options", "Effect"), (_command(*each) for each in leaves()))


def _command(words, command):
    context = click.Context(command)
    arguments = [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
    options = [f"`{max(each.opts, key=len)}`" for each in command.params if isinstance(each, click.Option)]
    return words[0], f"`{' '.join(['fusion', *words, *arguments])}`", " ".join(options), command.help.split("\n\n")[0]


def _routes(document):
    rows = [
        (
            each["tags"][0].replace("_", " "),
            f"`{method.upper()} {path}`",
            _takes(each, document["components"]["schemas"]),
            each["summary"],
        )
        for path, item in document["paths"].items()
        for method, each in item.items()
    ]
    return _tables(("Route", "Query and body", "Effect"), sorted(rows, key=lambda row: row[0]))


def _takes(operation, schemas):
    given = {each["name"]: each["required"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    body = schemas.get(body.get("$ref", "").rpartition("/")[2], body)
    given |= {name: name in body.get("required", ()) for name in body.get("properties", ())}
    return " ".join(f"**`{name}`**" if required else f"`{name}`" for name, required in given.items())
