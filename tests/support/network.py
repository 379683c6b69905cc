"""Machines on a network of their own: a namespace each, joined by a bridge. Nothing here touches the real network."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support import until

HUB = "10.77.0.1"
_INSIDE = "FUSION_TESTS_OWN_NETWORK"


def enter_own_network(module):
    """Run this module again in a new network namespace, unless that has been done. It needs root."""
    if not os.environ.get(_INSIDE):
        os.execvpe(
            "unshare", ["unshare", "--net", sys.executable, "-m", module, *sys.argv[1:]], {**os.environ, _INSIDE: "1"}
        )
    for words in ("link set lo up", "link add hub type bridge", f"addr add {HUB}/24 dev hub", "link set hub up"):
        _ip(words)


@dataclass
class Machine:
    number: int
    pid: int

    @property
    def address(self):
        return f"10.77.0.{10 + self.number}"

    @property
    def inside(self):
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def set_connected(self, is_connected):
        """Its packets are dropped in silence, as when a cable is pulled beyond the first switch."""
        _ip(f"link set wire{self.number} {'master hub' if is_connected else 'nomaster'}")


@contextmanager
def machine(number):
    with subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) as holder:
        made = Machine(number, holder.pid)
        until(lambda: os.stat(f"/proc/{holder.pid}/ns/net").st_ino != os.stat("/proc/self/ns/net").st_ino)  # noqa: PTH116
        _ip(f"link add wire{number} type veth peer name eth0 netns {holder.pid}")
        _ip(f"link set wire{number} master hub up")
        for words in ("link set lo up", f"addr add {made.address}/24 dev eth0", "link set eth0 up"):
            _ip(words, made.inside)
        yield made


def _ip(words, inside=()):
    subprocess.run([*inside, "ip", *words.split()], check=True)
