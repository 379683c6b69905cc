"""The `fusion` command. Apart from `serve`, `worker` and `demo`, it works on the database, with or without a server."""

import gc
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from fusion.errors import DatabaseLost, FusionError
from fusion.text import printable

# A command's module is imported only when it runs, so that each pays for no more than it uses.
_MODULES = {
    "agent": "agents",
    "audit": "audit",
    "backup": "backups",
    "chat": "chats",
    "db": "nodes",
    "demo": "demo",
    "device": "devices",
    "doctor": "doctor",
    "export": "transfer",
    "forge": "forges",
    "import": "transfer",
    "insight": "insights",
    "interview": "interviews",
    "issue": "forges",
    "mail": "mail",
    "mcp": "mcp",
    "memory": "memory",
    "mission": "missions",
    "models": "models",
    "node": "nodes",
    "notice": "notices",
    "openapi": "openapi",
    "plugin": "plugins",
    "project": "projects",
    "research": "research",
    "restore": "backups",
    "routine": "routines",
    "script": "scripts",
    "serve": "serve",
    "settings": "settings",
    "signal": "signals",
    "skills": "skills",
    "task": "tasks",
    "token": "serve",
    "usage": "usage",
    "watch": "watch",
    "worker": "serve",
    "workflow": "workflows",
}


class _Fusion(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        gc.disable()  # Importing makes no garbage, and looking for it would take a tenth of a short command's time.
        module = import_module(f"fusion.cli.{_MODULES[name]}")
        gc.enable()
        command: click.Command = getattr(module, name + "_" * iskeyword(name))
        return command

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (FusionError, DatabaseLost) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group("fusion", cls=_Fusion, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fusion-board", prog_name="Fusion")
def main() -> None:
    """A board where a described task becomes a tested commit."""
