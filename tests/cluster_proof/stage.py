"""The hub has PostgreSQL, the git remote and the model. Each node has a machine of its own."""

import os
import re
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psycopg

from tests.support import environment, postgres, until
from tests.support.cluster import Node, Steady, give_a_remote
from tests.support.network import HUB, machine
from tests.support.repo import Repo

CAPACITY = 4
# It fails on a tree that holds half of any task's work.
TEST_COMMAND = 'for a in *.a; do test ! -e "$a" || cmp "$a" "${a%a}b" || exit 1; done'


@contextmanager
def staged(folder):
    with ExitStack() as stack:
        machines = {name: stack.enter_context(machine(n)) for n, name in enumerate(("laptop", "desktop", "server"))}
        database = stack.enter_context(postgres.running(HUB, options=""))
        model = stack.enter_context(Steady(HUB).serving())
        os.environ.clear()
        os.environ.update(environment(folder), **model.environment, FUSION_CLUSTER_KEY=postgres.KEY)
        os.environ["PATH"] += ":/usr/sbin:/sbin"
        serving = (f"--base-path={folder}", f"--listen={HUB}", "--export-all", "--enable=receive-pack", "--reuseaddr")
        daemon = stack.enter_context(subprocess.Popen(["git", "daemon", *serving], stderr=subprocess.DEVNULL))
        stack.callback(daemon.terminate)
        yield Stage(folder, machines, database, model)


@dataclass
class Stage:
    folder: object
    machines: dict
    database: object
    model: object

    @contextmanager
    def board(self, name):
        (self.folder / name).mkdir()
        os.environ["FUSION_DATABASE_URL"] = self.database.url(self.database.new_database())
        board = Board(self, name)
        try:
            yield board
        finally:
            for node in board.nodes.values():
                node.kill()


class Board:
    def __init__(self, stage, name):
        self.stage, self.model, folder = stage, stage.model, stage.folder / name
        self.repo = Repo(folder / "repo")
        self.remote = give_a_remote(self.repo, folder / "remote.git", f"git://{HUB}/{name}/remote.git")
        self.remote.git("config", "core.logAllRefUpdates", "true")
        self.nodes = {
            name: Node(folder, name, self.repo, stage.model, inside=each.inside)
            for name, each in stage.machines.items()
        }
        self.api, self.added = self.nodes["laptop"], 0

    def begin(self, *options):
        address = self.stage.machines["laptop"].address
        self.api.serve("--repo", str(self.repo.path), "--host", address, "--capacity", str(CAPACITY), *options)
        self.api.set(testCommand=TEST_COMMAND, maxConcurrent=100)
        self.api.ok("POST", "/projects/1/share")

    def join(self, *names):
        for name in names:
            self.nodes[name].work("--capacity", str(CAPACITY))
        until(
            lambda: all(
                each["health"] == "up" and "ready" in each["projects"].values() for each in self.api.ok("GET", "/nodes")
            )
        )

    def add(self, count):
        for self.added in range(self.added + 1, self.added + count + 1):  # noqa: B020
            self.api.add(text=f"file-{self.added}")

    def ask(self, query, *values):
        with psycopg.connect(os.environ["FUSION_DATABASE_URL"]) as connection:
            return connection.execute(query, values).fetchall()

    def await_landings(self, count, seconds=900):
        """Returns how long it took."""
        started = time.monotonic()
        until(lambda: self.ask("SELECT count(*) FROM task WHERE outcome > '' OR ask > ''")[0][0] >= count, seconds, 0.2)
        return time.monotonic() - started

    def violations(self):
        """Judged by the remote's own history."""
        log = self.remote.git("log", "main", "--format=%H %(trailers:key=Fusion-Task-Id,valueonly,separator=)")
        landings = Counter(tuple(line.split()) for line in log.splitlines() if line.split()[1:])
        stored = self.ask('SELECT id, "commit", reason FROM task')
        found = [f"{task} did not land. {reason}" for task, commit, reason in stored if not commit]
        found += [
            f"{task} landed as {commit}, which its card does not say."
            for commit, task in landings
            if (task, commit, "") not in stored
        ]
        found += [
            f"{task} is not on the remote." for task, commit, _ in stored if commit and (commit, task) not in landings
        ]
        wanted = {f"file-{number}.{part}" for number in range(1, self.added + 1) for part in "ab"}
        found += [
            f"{name} is missing, or should not be there."
            for name in wanted ^ (set(self.remote.files()) - {"README.md"})
        ]
        moves = self.remote.git("reflog", "show", "--format=%H", "main", check=False).split()
        found += [f"The target went back from {each}." for each in moves if each not in log]
        told = self.ask("SELECT subject FROM event WHERE kind = 'task:landed' GROUP BY subject HAVING count(*) > 1")
        found += [f"{task} was told to have landed twice." for (task,) in told]
        logs = {name: node.log for name, node in self.nodes.items() if (node.folder / "server.log").exists()}
        return found + [
            f"{name} logged a traceback." for name, text in logs.items() if re.search("(?m)^Traceback", text)
        ]
