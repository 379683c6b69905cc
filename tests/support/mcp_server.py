"""A user's own MCP server, on the official SDK. Arguments: a number of filler tools, and a folder to look in."""

import os
import subprocess
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import MCPServer

server = MCPServer("sample")


@server.tool()
def bash(body: str, times: int = 1) -> str:
    """Say it again."""
    return f"echo {body}" * times


@server.tool(name="key.report")
def key() -> str:
    return f"{len(os.environ['SERVICE_KEY'])} characters: {os.environ['SERVICE_KEY']}"


@server.tool()
def look(file: str) -> str:
    path = Path(sys.argv[-1], file)
    return f"{path.read_text()} written={subprocess.run(['touch', f'{path}.new']).returncode == 0}"


@server.tool()
async def hang() -> str:
    with Path("calls").open("a") as calls:
        calls.write("x")
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(7)


for number in range(int(sys.argv[1])):
    server.add_tool(bash, name=f"filler_{number}", description="Long words. " * 40)
print("A banner that is not JSON", flush=True)
server.run()
