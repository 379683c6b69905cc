import os
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from fusion.sandbox import choice
from tests.sandbox.backends import SANDBOXES, WITH_NAMESPACES, python, under
from tests.support import until

SERVE = "import os, socket; address = ('127.0.0.1', {port}); server = socket.create_server(address)\n"


def was_reached(ours):
    return bool(select.select([ours], [], [], 0)[0])


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_off_unless_allowed(shell, network):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        shell(network).run("; ".join(f"echo > /dev/{kind}/127.0.0.1/{port}" for kind, port in ports.items()), 10)

        assert [was_reached(tcp), was_reached(udp)] == [network, network]


def test_the_users_socket_files_are_out_of_reach_even_with_the_network_on(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    with socket.socket(socket.AF_UNIX) as stream, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams:
        stream.bind("stream")
        stream.listen()
        datagrams.bind("datagrams")
        uses = ("socket(AF_UNIX).connect('stream')", "socketpair(type=SOCK_DGRAM)[0].sendto(b'x', 'datagrams')")
        script = "; ".join([f"cd {tmp_path}", *(python(f"from socket import *; {each}") for each in uses)])

        assert shell(network=True).run(script, 30).output.count("Error: [Errno") == 2
        assert not was_reached(stream) and not was_reached(datagrams)


def test_the_users_abstract_sockets_are_out_of_reach(shell, backend):
    name = f"\0fusion-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX) as ours:
        ours.bind(name)
        ours.listen()
        connect = python(f"from socket import *; socket(AF_UNIX).connect({name!r})")

        assert "Error: [Errno" in shell(network=backend != "bubblewrap").run(connect, 30).output
        assert not was_reached(ours)


def test_a_commands_own_unix_sockets_work_unless_it_is_said_that_they_do_not(shell):
    code = "from socket import *; s = socket(AF_UNIX); s.bind('own'); s.listen(); socket(AF_UNIX).connect('own')"
    said = any("cannot use Unix sockets" in each for each in choice.in_force().limits)

    assert shell().run(python(code), 30).ok is not said
    assert shell().run(python("import asyncio; asyncio.run(asyncio.sleep(0))"), 30).ok


@under(*WITH_NAMESPACES)
def test_two_tasks_and_the_user_listen_on_one_port_undisturbed(shell):
    shells = [shell(task=task) for task in ("FN-1", "FN-2")]
    with socket.create_server(("127.0.0.1", 0)) as users, ThreadPoolExecutor() as pool:
        serve = SERVE.format(port=users.getsockname()[1])
        wait = "os.system('touch up; until test -e go; do sleep 0.02; done')\n"
        script = python(f"{serve}{wait}client = socket.create_connection(address); server.accept()")
        running = [pool.submit(each.run, script, 30) for each in shells]
        until(lambda: all((each.policy.worktree / "up").exists() for each in shells))
        for each in shells:
            (each.policy.worktree / "go").touch()

        assert [each.result().exit_code for each in running] == [0, 0] and not was_reached(users)


@under("landlock-no-namespaces")
def test_without_namespaces_there_is_no_loopback_and_that_is_said(shell):
    assert "PermissionError" in shell().run(python(SERVE.format(port=0)), 30).output
    assert any("no loopback" in each for each in choice.in_force().limits)


@under(*SANDBOXES, "none")
def test_each_command_is_given_a_free_port(shell):
    assert shell(network=True).run(python(SERVE.format(port="int(os.environ['PORT'])")), 30).ok
