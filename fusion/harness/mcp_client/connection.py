"""One server for the length of one conversation, spoken to from the job's thread."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, types

from fusion.errors import BadInput
from fusion.harness.mcp_client import transports
from fusion.harness.mcp_client.variables import Variables
from fusion.harness.read_tools import MOST_OUTPUT
from fusion.sandbox.process import Attached
from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store.shapes import McpServer
from fusion.text import clipped, counted, printable

USUAL_TIMEOUT = 60
LONGEST_LIFE = 86_400
SECONDS_TO_LEAVE = 1
MOST_TOOLS = 500

T = TypeVar("T")


class Connection:
    def __init__(self, name: str, server: McpServer, stop: Stop) -> None:
        self.name, self.server, self.stop = name, server, stop
        self.timeout = server.get("timeout", USUAL_TIMEOUT)
        self.variables = Variables()
        self.tools: list[types.Tool] = []
        self._client: Future[Client] = Future()
        self._program: Attached | None = None
        self._refusals: list[str] = []

    @contextmanager
    def starting(self, shell: Shell | None) -> Iterator[None]:
        """Does not wait, so that several can start at once. A server with a command needs a `shell`."""
        with ExitStack() as stack:
            if shell:
                self._program = stack.enter_context(shell.attach(self.server["command"], LONGEST_LIFE))
                stack.callback(wait, [self._program.finished], SECONDS_TO_LEAVE)
                transport = transports.over_pipes(self._program)
            else:
                headers = self.variables.fill_all(self.server.get("headers", {}))
                transport = transports.over_http(self.variables.fill(self.server["url"]), headers, self._refusals)
            # A loop of its own: a server that floods its connection must not hold up every task's model.
            self._portal = stack.enter_context(start_blocking_portal())
            self._started = time.monotonic()
            stack.callback(self._portal.start_task_soon(self._hold, transport).cancel)
            yield

    def wait_until_ready(self) -> None:
        self._outcome(self._client, self._started + self.timeout - time.monotonic())

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = self._outcome(
            self._portal.start_task_soon(self._client.result().call_tool, tool, arguments), self.timeout
        )
        text = self._fit(_text(result), MOST_OUTPUT) or "[No output.]"
        if result.is_error:
            raise BadInput(text)
        return text

    async def _hold(self, transport: Any) -> None:
        try:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                page = await client.list_tools()
                self.tools += page.tools
                while page.next_cursor and len(self.tools) <= MOST_TOOLS:
                    page = await client.list_tools(cursor=page.next_cursor)
                    self.tools += page.tools
                self._client.set_result(client)
                await anyio.sleep_forever()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    def _outcome(self, work: "Future[T]", seconds: float) -> T:
        with self.stop.interrupts(work.cancel), suppress(CancelledError, TimeoutError):
            work.exception(max(seconds, 0))
        if work.cancel():
            raise BadInput(f"{self.name} gave no answer in {counted(self.timeout, 'second')} (its `timeout`).")
        if error := work.exception():
            raise BadInput(self._fit(self._cause(error), 1000))
        return work.result()

    def _cause(self, error: BaseException) -> str:
        while inner := error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__:
            error = inner
        if self._program and wait([self._program.finished], SECONDS_TO_LEAVE).done:
            ended = self._program.finished.result()
            return f"{self.name} has ended ({ended.ending}). {ended.output}".strip()
        return f"{self.name} failed: {''.join(self._refusals) or str(error).rstrip('.') or type(error).__name__}."

    def _fit(self, text: str, limit: int) -> str:
        return printable(clipped(self.variables.hide(text), limit))


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block, result.content))


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[Content of type {block.type} is left out.]"
