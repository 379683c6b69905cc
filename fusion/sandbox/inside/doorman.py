"""Runs a dev server, and lets Fusion reach it in a network that is closed to the outside.

Standard input is a Unix socket. Each byte on it asks for a connection to the server, which goes back as a descriptor.
"""

import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

LISTENING = "0A"


def answer(line: socket.socket) -> None:
    found: list[tuple[str, int]] = []
    while line.recv(1):
        if connection := connect(found) or connect(found := addresses()):
            with connection:
                socket.send_fds(line, [b"+"], [connection.fileno()])
        else:
            line.send(b"-")


def connect(candidates: list[tuple[str, int]]) -> socket.socket | None:
    for address in candidates:
        with suppress(OSError):
            return socket.create_connection(address, timeout=2)
    return None


def addresses() -> list[tuple[str, int]]:
    """Many servers ignore $PORT. Of several ports, the lowest is the site: debuggers and reloaders take high ones."""
    return [(host, port) for port in (int(os.environ["PORT"]), *sorted(own_ports())) for host in ("127.0.0.1", "::1")]


def own_ports() -> set[int]:
    """Only Linux tells."""
    held = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(process.name)) == os.getsid(0):
                held |= {os.path.realpath(each).rpartition("/")[2] for each in (process / "fd").iterdir()}
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    return {int(row[1][-4:], 16) for row in rows if row[3] == LISTENING and f"socket:[{row[9]}]" in held}


threading.Thread(target=answer, args=[socket.socket(fileno=0)], daemon=True).start()
# Its input stays open, since some servers leave when it ends.
code = (server := subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stderr=subprocess.STDOUT)).wait()
os._exit(code if code >= 0 else 128 - code)
