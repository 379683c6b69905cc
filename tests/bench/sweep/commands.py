"""Every command that only reads, from the command tree."""

import click

from fusion.cli import main
from tests.bench.seed import COMMON_WORD

_READS = {
    "list",
    "show",
    "logs",
    "runs",
    "search",
    "versions",
    "jobs",
    "chart",
    "presets",
    "topics",
    "kinds",
    "deliveries",
}
_READS |= {"approvals", "attachments", "audit", "settings", "skills", "token", "usage", "openapi", "dry-run"}
_VALUES = {"task_id": "FN-2", "key": "notes", "query": COMMON_WORD, "workflow_id": "builtin:coding"}
_VALUES |= {"plugin_id": "auto-label"}


def every(command=main, words=()):
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every(command.get_command(context, name), (*words, name))
    elif words[-1] in _READS:
        needed = (each.name for each in command.params if isinstance(each, click.Argument) and each.required)
        yield [*words, *(_VALUES.get(name, "1") for name in needed)]
