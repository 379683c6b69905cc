"""A call that an agent makes to a tool of its own, pieced together from its reports."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from acp import schema

from fusion.harness.acp.tool_server import NAME
from fusion.harness.work_tools import Bash, Edit
from fusion.text import one_line

Report = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate

# Each agent has its own way to name a tool of an MCP server. Gemini CLI names it only in the call's id.
_FUSIONS = re.compile(rf"(?:Tool: |mcp_+)?{NAME}[_/.]+([\w-]+)")


@dataclass
class Call:
    tool_call_id: str = ""
    title: str = ""
    name: str = ""
    kind: str = "other"
    status: str = "pending"
    raw_input: Any = None
    raw_output: Any = None
    content: list[Any] = field(default_factory=list)
    entry: int = 0  # In the transcript.

    def update(self, report: Report) -> None:
        for name in ("tool_call_id", "title", "name", "kind", "status", "raw_input", "raw_output", "content"):
            if (value := getattr(report, name)) is not None:
                setattr(self, name, value)

    def is_one_of(self, tools: Collection[str]) -> bool:
        """The title of a command or an edit could be made to look like any name."""
        if self.kind != "other":
            return False
        named = {found[1] for each in (self.name, self.title) if (found := _FUSIONS.fullmatch(each))}
        return any(tool in named or self.tool_call_id.startswith(f"mcp_{NAME}_{tool}__") for tool in tools)

    @property
    def is_over(self) -> bool:
        return self.status in ("completed", "failed")

    @property
    def wish(self) -> str:
        """What it would do, in full. A title may be only the agent's description of a command."""
        command = self.raw_input.get("command") if isinstance(self.raw_input, dict) else None
        words = " ".join(map(str, command)) if isinstance(command, list) else command
        return f"{'tool' if self.kind == 'other' else self.kind} {words or self.title}"

    @property
    def headline(self) -> str:
        return one_line(self.wish, 200)

    @property
    def body(self) -> str:
        if self.kind == "execute":
            return Bash(command=self.wish.removeprefix("execute "), timeout=0).body()
        diffs = [each for each in self.content if isinstance(each, schema.FileEditToolCallContent)]
        edits = [Edit(path=each.path, old=each.old_text or "", new=each.new_text).body() for each in diffs]
        return "\n".join(edits) or _written(self.raw_input)

    @property
    def output(self) -> str:
        blocks = [each.content for each in self.content if isinstance(each, schema.ContentToolCallContent)]
        texts = [each.text for each in blocks if isinstance(each, schema.TextContentBlock)]
        raw = self.raw_output  # Codex wraps a command's output in all that it knows of the command.
        raw = raw.get("aggregated_output", raw) if isinstance(raw, dict) else raw
        return "\n".join(texts) or _written(raw) or "[No output.]"


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1) if value else ""
