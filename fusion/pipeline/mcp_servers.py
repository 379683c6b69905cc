"""Starting a project's MCP servers for one agent. One that fails is left out, and the task goes on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from fusion.errors import BadInput, FusionError
from fusion.harness.mcp_client.connection import MOST_TOOLS, Connection
from fusion.pipeline.run import ProjectRun
from fusion.sandbox.apart import policy_apart
from fusion.sandbox.shell import Shell
from fusion.store.shapes import McpServer

WORKTREE = "${FUSION_WORKTREE}"


@contextmanager
def connected(
    run: ProjectRun, servers: Mapping[str, McpServer], worktree: Path | None, warn: Callable[[str], object]
) -> Iterator[list[Connection]]:
    @contextmanager
    def or_left_out(name: str) -> Iterator[None]:
        try:
            yield
        except FusionError as error:
            warn(f"The MCP server {name} did not start, so its tools are left out. {error}")

    with ExitStack() as stack:
        started, ready = [], []
        for name, server in servers.items():
            with or_left_out(name):
                connection, own = Connection(name, _placed(server, worktree), run.attempt.stop), ExitStack()
                own.enter_context(connection.starting(_shell(run, connection, worktree)))
                started.append((connection, stack.enter_context(own)))
        for connection, own in started:
            with or_left_out(connection.name), ExitStack() as on_failure:
                on_failure.push(own)
                connection.wait_until_ready()
                on_failure.pop_all()
                ready.append(connection)
                if len(connection.tools) > MOST_TOOLS:
                    warn(f"Only the first {MOST_TOOLS} tools of the MCP server {connection.name} are used.")
        yield ready


def _placed(server: McpServer, worktree: Path | None) -> McpServer:
    """Nothing else is filled into a command, since other processes can read its arguments."""
    if not any(WORKTREE in word for word in server.get("command", ())):
        return server
    if not worktree:
        raise BadInput(f"Only the executor has a {WORKTREE}. Take the others out of the server's `agents`.")
    return {**server, "command": [word.replace(WORKTREE, str(worktree)) for word in server["command"]]}


def _shell(run: ProjectRun, connection: Connection, worktree: Path | None) -> Shell | None:
    server, settings = connection.server, run.settings
    if "command" not in server:
        return None
    if worktree:
        settings = replace(settings, readable_paths=(*settings.readable_paths, str(worktree)))
    folder, env = run.project.folder / "mcp" / connection.name, connection.variables.fill_all(server.get("env", {}))
    policy = policy_apart(run.project, settings, folder, env, network=server.get("network", settings.allow_network))
    return Shell(policy, run.attempt.stop, settings.allow_unsandboxed)
