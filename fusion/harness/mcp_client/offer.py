"""Servers' tools as an agent sees them: each by itself while they are few, and otherwise by name until it asks."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import ConfigDict, Field

from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.mcp_client.connection import MOST_TOOLS, Connection
from fusion.harness.read_tools import MOST_OUTPUT
from fusion.harness.tools import Arguments, Tool
from fusion.text import clipped, one_line

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 4_000
MOST_BYTES_UP_FRONT = 6_000


class Anything(Arguments):
    """The server checks its own arguments."""

    model_config = ConfigDict(extra="allow")

    def body(self) -> str:
        return json.dumps(self.model_extra, ensure_ascii=False)


class Describe(Arguments):
    """Get the descriptions and argument schemas of MCP tools."""

    tools: list[str] = Field(min_length=1, max_length=10)

    def headline(self) -> str:
        return " ".join(self.tools)


class Call(Arguments):
    """Call an MCP tool whose schema you have read."""

    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)

    def headline(self) -> str:
        return self.tool

    def body(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class ServerTool(Tool[Anything]):
    about: str = ""
    takes: dict[str, Any] = field(default_factory=dict)

    @property
    def description(self) -> str:
        return clipped(self.about, LONGEST_DESCRIPTION)

    @property
    def schema(self) -> dict[str, Any]:
        return {"properties": {}, **self.takes, "type": "object"}

    @property
    def in_full(self) -> str:
        return json.dumps({"name": self.name, "description": self.description, "schema": self.schema})

    @property
    def is_portable(self) -> bool:
        """A provider that cannot take one tool's schema refuses the whole request."""
        return self.takes.keys().isdisjoint({"anyOf", "oneOf", "allOf", "not", "enum"}) and '"$ref"' not in self.in_full


def of(connections: Sequence[Connection]) -> tuple[str, list[Tool[Any]]]:
    """Text for the prompt, and tools. Any call may change things, whatever a server hints about itself."""
    tools: dict[str, ServerTool] = {}
    for connection in connections:
        for each in connection.tools[:MOST_TOOLS]:
            name, run = _name(connection.name, each.name, tools), partial(_run, connection, each.name)
            about = connection.variables.hide(each.description or "")
            tools[name] = ServerTool(name, Anything, run, changes_things=True, about=about, takes=each.input_schema)
    size = sum(len(tool.in_full) for tool in tools.values())
    if size <= MOST_BYTES_UP_FRONT and all(tool.is_portable for tool in tools.values()):
        return "", list(tools.values())
    return prompts.render("mcp_tools", names=list(tools)), [
        Tool("mcp_describe", Describe, partial(_describe, tools)),
        Tool("mcp_call", Call, partial(_call, tools), changes_things=True),
    ]


def _name(server: str, tool: str, taken: dict[str, ServerTool]) -> str:
    whole = f"mcp__{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if plain == whole and len(plain) <= LONGEST_NAME and plain not in taken:
        return plain
    return f"{plain[: LONGEST_NAME - 7]}_{hashlib.sha256(f'{server} {tool}'.encode()).hexdigest()[:6]}"


def _run(connection: Connection, tool: str, call: Anything) -> str:
    return connection.call(tool, call.model_extra or {})


def _describe(tools: dict[str, ServerTool], call: Describe) -> str:
    return clipped("\n".join(_named(tools, name).in_full for name in call.tools), MOST_OUTPUT)


def _call(tools: dict[str, ServerTool], call: Call) -> str:
    return _named(tools, call.tool).run(Anything.model_validate(call.arguments))


def _named(tools: dict[str, ServerTool], name: str) -> ServerTool:
    if name not in tools:
        raise BadInput(f"There is no MCP tool {one_line(name)}. Your instructions list their names.")
    return tools[name]
