"""The functions that a plugin can mark with `@sdk.hook`. Each takes those of its arguments that it names."""

import pluggy

from fusion.plugins.context import Context
from fusion.plugins.views import AgentRun, Card, Column, Task

NAME = "fusion"
hook = pluggy.HookimplMarker(NAME)
_spec = pluggy.HookspecMarker(NAME)


@_spec
def on_load(ctx: Context) -> None:
    """The server starts the plugin. If this fails, the plugin does not run."""


@_spec
def on_unload(ctx: Context) -> None:
    """The server stops the plugin."""


@_spec
def on_task_created(ctx: Context, task: Task) -> None: ...


@_spec
def on_task_moved(ctx: Context, task: Task, from_column: str, to_column: str) -> None: ...


@_spec
def on_task_completed(ctx: Context, task: Task) -> None:
    """It has landed, or was closed with no commit."""


@_spec
def on_agent_run_start(ctx: Context, run: AgentRun) -> None: ...


@_spec
def on_agent_run_end(ctx: Context, run: AgentRun) -> None: ...


@_spec
def on_error(ctx: Context, task: Task, message: str) -> None:
    """A task has failed."""


@_spec
def task_detail_tab(ctx: Context, task: Task) -> str | None: ...


@_spec
def header_action(ctx: Context) -> str | None: ...


@_spec
def settings_section(ctx: Context) -> str | None: ...


@_spec
def task_card_badge(ctx: Context, card: Card) -> str | None: ...


@_spec
def board_column_footer(ctx: Context, column: Column) -> str | None: ...
