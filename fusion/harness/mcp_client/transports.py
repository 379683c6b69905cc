"""The two ways to a server. The SDK's own stdio transport would start the program outside the sandbox."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from fusion.sandbox.process import Attached

LONGEST_MESSAGE = 16_000_000


@asynccontextmanager
async def over_http(url: str, headers: dict[str, str], refusals: list[str]) -> AsyncIterator[Any]:
    """The SDK words all HTTP errors alike, so `refusals` holds the status of the last POST if it was one."""

    async def note(reply: httpx2.Response) -> None:
        if reply.request.method == "POST":
            refusals[:] = [f"HTTP {reply.status_code} {reply.reason_phrase}"] if reply.is_error else []

    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note]}) as http,
        streamable_http_client(
            url, http_client=http, max_sse_event_size=LONGEST_MESSAGE, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_pipes(program: Attached) -> AsyncIterator[Any]:
    loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_MESSAGE)
    reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), program.stdout)
    writing, _ = await loop.connect_write_pipe(asyncio.Protocol, program.stdin)
    heard, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()

    async def listen() -> None:
        with heard, suppress(ValueError, anyio.BrokenResourceError):  # A line over the limit ends the connection.
            async for line in lines:
                with suppress(ValueError, RecursionError):  # Servers print banners and logs here too.
                    await heard.send(_message(line))

    async def speak() -> None:
        async for each in to_say:
            writing.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    try:
        with incoming, outgoing, to_say:
            async with anyio.create_task_group() as group:
                group.start_soon(listen)
                group.start_soon(speak)
                yield incoming, outgoing
                group.cancel_scope.cancel()
    finally:
        reading.close()
        if not writing.is_closing():
            writing.abort()


def _message(line: bytes) -> SessionMessage:
    """A server in JavaScript that cuts a text short may send half of an emoji, for which the SDK would drop it all."""
    mended = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
    return SessionMessage(types.jsonrpc_message_adapter.validate_json(mended, by_name=False))
