"""A real PostgreSQL of the tests' own, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support import REAL_ENVIRONMENT

KEY = "test-cluster-key-0123456789"
_FOUND = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
PROGRAMS = Path(_FOUND[-1]).resolve().parent if _FOUND else None

_names = count()


class Postgres:
    def __init__(self, port, host="127.0.0.1"):
        self.port, self.host = port, host

    def url(self, name):
        return f"postgresql://fusion@{self.host}:{self.port}/{name}"

    def run(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, like="template0"):
        name = f"board_{os.getpid()}_{next(_names)}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {like} STRATEGY file_copy")
        return name


class OwnPostgres(Postgres):
    """`inside` is a command that its programs run under, such as one that enters a network namespace."""

    def __init__(self, folder, port, host, options, inside):
        super().__init__(port, host)
        self._folder, self._inside = folder, inside
        self._options = f"-p {port} -c listen_addresses={host} -c unix_socket_directories= {options}"

    def control(self, *words):
        self._program("pg_ctl", "-w", "-s", "-l", "log", "-o", self._options, "-D", "data", *words)

    def create(self):
        self._program("initdb", "--no-sync", "-A", "trust", "-U", "fusion", "-E", "UTF8", "--locale", "C.UTF-8", "data")
        with (self._folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet trust\n")

    def _program(self, name, *words):
        """PostgreSQL refuses to run as root."""
        as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)
        command = [*self._inside, *as_nobody, PROGRAMS / name, *words]
        subprocess.run(command, cwd=self._folder, env=REAL_ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running(host="127.0.0.1", options="-c fsync=off", inside=()):
    with tempfile.TemporaryDirectory(prefix="fusion-postgres-", dir="/tmp") as name, socket.socket() as probe:
        if os.getuid() == 0:
            os.chown(name, 65534, 65534)
        probe.bind(("127.0.0.1", 0))
        server = OwnPostgres(Path(name), probe.getsockname()[1], host, options, inside)
        probe.close()
        server.create()
        server.control("start")
        try:
            yield server
        finally:
            server.control("stop", "-m", "immediate")
