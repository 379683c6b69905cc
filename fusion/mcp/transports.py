"""The two ways to a server. The SDK speaks the protocol on both."""

import asyncio
from typing import Any

import httpx2
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager


def over_stdio(server: Server[Any]) -> None:
    """Returns when the client closes standard input."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())


def over_http(server: Server[Any], headers: list[tuple[str, str]], body: bytes) -> httpx2.Response:
    """One POST, through the SDK's ASGI application. With no sessions or streams, a client holds no thread."""
    sessions = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
    raw = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    request = httpx2.Request("POST", "http://localhost/mcp", headers=raw, content=body)

    async def exchange() -> httpx2.Response:
        async with sessions.run():
            reply = await httpx2.ASGITransport(sessions.handle_request).handle_async_request(request)
            await reply.aread()
        return reply

    return asyncio.run(exchange())
