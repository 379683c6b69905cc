"""Every command that only reads, from the command tree."""

import click

from tests.bench.seed import COMMON_WORD
from tests.reference import leaves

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


def every():
    for words, command in leaves():
        if words[-1] in _READS:
            needed = (each.name for each in command.params if isinstance(each, click.Argument) and each.required)
            yield [*words, *(_VALUES.get(name, "1") for name in needed)]
