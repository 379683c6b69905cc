"""The board's tools behind one MCP server, whichever way a client reaches it."""

import asyncio
from contextlib import closing
from typing import Any

from mcp.server import Server
from pydantic import ValidationError

import fusion.agents.tools
import fusion.designer.tools
import fusion.insights.tools
import fusion.memory.tools  # offers the memory tools
import fusion.missions.tools
import fusion.research.tools  # offers the research tools
import fusion.tasks.tools  # noqa: F401 - offers the task tools
from fusion.errors import BadInput
from fusion.harness import board_tools, prompts
from fusion.harness.board_tools import Pick
from fusion.harness.mcp_server import serving
from fusion.inputs import explain
from fusion.store import events
from fusion.store.database import db
from fusion.text import one_line


def for_board(pick: Pick) -> Server[Any]:
    tools = {tool.name: tool for tool in board_tools.every(pick)}

    def use(name: str, given: dict[str, Any]) -> str:
        if name not in tools:
            raise BadInput(f"There is no tool {one_line(name)}. There are: {', '.join(tools)}.")
        try:
            arguments = tools[name].arguments.model_validate(given)
        except ValidationError as error:
            raise BadInput(explain(error)) from None
        with closing(db), events.acting(actor="mcp"):
            return tools[name].run(arguments)

    return serving(
        list(tools.values()), lambda name, given: asyncio.to_thread(use, name, given), prompts.render("mcp_board")
    )
