"""The options of every command that makes tasks."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

NO_GROUP = "none"


def workflow_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `within`, with the API's names."""

    @click.option("--workflow", metavar="NAME", help="Such as marketing or quick-fix. Default: the project's.")
    @click.option(
        "--group",
        "groups",
        metavar="ID",
        multiple=True,
        help="An optional part, in place of the usual ones. May be repeated, or be `none`.",
    )
    @click.option("--fast", is_flag=True, help="Skip optional checks.")
    @click.option("--field", "fields", metavar="NAME=VALUE", multiple=True, help="One of the workflow's fields.")
    @wraps(command)
    def run(workflow: str | None, groups: tuple[str, ...], fast: bool, fields: tuple[str, ...], **rest: Any) -> None:
        if any("=" not in each for each in fields):
            raise click.BadParameter("Write it as NAME=VALUE, such as channel=Blog.", param_hint="--field")
        values = {name.strip().lower(): value for name, _, value in (each.partition("=") for each in fields)}
        chosen = [each for each in map(str.lower, groups) if each != NO_GROUP] if groups else None
        command(within={"workflowId": workflow, "groups": chosen, "fast": fast, "fields": values}, **rest)

    return run
