"""Tools as an MCP server. The SDK takes most of a second to import, so import this module only to serve."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from mcp import types
from mcp.server import Server

from fusion.errors import FusionError
from fusion.harness.tools import Tool

Call = Callable[[str, dict[str, Any]], Awaitable[str]]
"""Runs a tool by name. A FusionError goes to the client as that tool's error."""


def serving(tools: Sequence[Tool[Any]], call: Call, instructions: str | None = None) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        listed = [types.Tool(name=each.name, description=each.description, input_schema=each.schema) for each in tools]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, failed = await call(params.name, params.arguments or {}), False
        except FusionError as error:
            text, failed = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    return Server("fusion", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)
