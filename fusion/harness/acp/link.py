"""Messages to and from a running program. They travel on the shared loop, and are dealt with in the job's thread."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, BinaryIO, TypeVar

from acp import RequestError
from acp.connection import Connection

from fusion.harness.loop import shared_loop
from fusion.sandbox.process import Attached

UPDATE = "session/update"
PERMISSION = "session/request_permission"
ACCOUNT = "auth/status_update"
TOOL_CALL = "tools/call"

T = TypeVar("T")


@dataclass(frozen=True)
class Message:
    method: str
    params: Any
    reply: "Future[Any]" = field(default_factory=Future)


class Inbox(SimpleQueue[Message | None]):
    """None only wakes the reader."""

    async def ask(self, method: str, params: Any) -> Any:
        self.put(message := Message(method, params))
        message.reply.set_running_or_notify_cancel()  # So that it can be answered even if the asker has given up.
        return await asyncio.wrap_future(message.reply)


def on_loop(work: Coroutine[Any, Any, T]) -> "Future[T]":
    return asyncio.run_coroutine_threadsafe(work, shared_loop())


@contextmanager
def connected(process: Attached, inbox: Inbox) -> Iterator[Connection]:
    """Closing the connection closes the program's input, which asks it to leave."""

    async def receive(method: str, params: Any, is_notification: bool) -> Any:
        if is_notification:
            return inbox.put(Message(method, params))
        if method != PERMISSION:  # Files and terminals are not offered: it has its own, inside the sandbox.
            raise RequestError.method_not_found(method)
        return await inbox.ask(method, params)

    async def connect() -> tuple[Connection, asyncio.ReadTransport, asyncio.WriteTransport]:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), _taken(process.stdout))
        writing, flow = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, _taken(process.stdin))
        return Connection(receive, asyncio.StreamWriter(writing, flow, None, loop), reader), reading, writing

    async def disconnect() -> None:
        if not writing.is_closing():
            writing.abort()  # First, since a program that does not read would hold up the rest.
        reading.close()
        await asyncio.gather(connection.close(), return_exceptions=True)

    connection, reading, writing = on_loop(connect()).result()
    try:
        yield connection
    finally:
        on_loop(disconnect()).result()


def _taken(pipe: BinaryIO) -> Any:
    """The loop closes what it is given, in its own thread, so it must be the only owner."""
    with pipe:
        return os.fdopen(os.dup(pipe.fileno()), pipe.mode, buffering=0)
