"""Fusion's tools for one attempt: an MCP server on a loopback port of its own, with a token that ends with it."""

import asyncio
import secrets
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from fusion.harness import mcp_server
from fusion.harness.acp.link import TOOL_CALL, Inbox, on_loop
from fusion.harness.tools import Tool

NAME = "fusion"


@contextmanager
def serving(tools: Sequence[Tool[Any]], inbox: Inbox) -> Iterator[dict[str, Any]]:
    """Yields the server as ACP describes one. Calls go to the inbox."""
    authorization = f"Bearer {secrets.token_urlsafe(32)}"

    async def call(name: str, arguments: dict[str, Any]) -> str:
        return str(await inbox.ask(TOOL_CALL, (name, arguments)))

    sessions = StreamableHTTPSessionManager(mcp_server.serving(tools, call), json_response=True, stateless=True)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if not secrets.compare_digest(dict(scope["headers"]).get(b"authorization", b""), authorization.encode()):
            await PlainTextResponse("This needs the attempt's token.", 401)(scope, receive, send)
        elif scope["method"] != "POST":  # Nothing is ever pushed, and an open stream would hold up the end.
            await PlainTextResponse("Use POST.", 405, {"Allow": "POST"})(scope, receive, send)
        else:
            await sessions.handle_request(scope, receive, send)

    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)

    async def serve(listener: socket.socket) -> None:
        async with sessions.run():
            web = asyncio.create_task(server.serve([listener]))
            await asyncio.wrap_future(over)
            server.should_exit = True
        await web

    over: Future[None] = Future()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, served = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", on_loop(serve(listener))
        try:
            yield {
                "type": "http",
                "name": NAME,
                "url": url,
                "headers": [{"name": "Authorization", "value": authorization}],
            }
        finally:
            over.set_result(None)
            served.result()
