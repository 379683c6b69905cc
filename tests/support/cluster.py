"""Nodes as real processes, each with a data folder of its own."""

import os
import re
import subprocess
import threading
from unittest.mock import patch

from tests.support import TOKEN
from tests.support.model import Model, bash, done, plan, review
from tests.support.repo import Repo
from tests.support.server import Server


class Node(Server):
    def __init__(self, folder, name, repo, model, *, inside=(), **variables):
        """`inside` is a command that it runs under. A variable that is None is taken out of its environment."""
        (folder / name).mkdir(exist_ok=True)
        super().__init__(folder / name, repo, model, TOKEN, forked=not inside)
        self.name, self.inside = name, inside
        self.variables = {"FUSION_HOME": str(folder / name / "data"), **variables}

    def serve(self, *options):
        return self.start("--name", self.name, *options)

    def work(self, *options):
        self.process = self._spawn(["fusion", "worker", "--name", self.name, *options], self.folder / "server.log")
        assert "is at work" in self.process.stdout.readline(), self.log
        return self

    def signal(self, number):
        os.killpg(self.process.pid, number)

    def cli(self, *words, **options):
        return super().cli(*words, env=self._environment(), **options)

    def _spawn(self, command, log):
        with patch.dict(os.environ, self._environment(), clear=True):
            return super()._spawn([*self.inside, *command], log)

    def _environment(self):
        return {name: value for name, value in {**os.environ, **self.variables}.items() if value is not None}


def give_a_remote(repo, path, address=None):
    """Returns the remote, which is bare."""
    subprocess.run(["git", "clone", "--quiet", "--bare", repo.path, path], check=True)
    repo.git("remote", "add", "origin", address or str(path))
    remote = Repo.__new__(Repo)
    remote.path, remote.branch = path, repo.branch
    return remote


class Steady(Model):
    """It answers from the conversation alone, so it can be asked again, by any node.

    The executor's second command copies what its first wrote, so a task lands whole only if no checkpoint was lost.
    """

    def __init__(self, host="127.0.0.1", seconds=0):
        super().__init__(host)
        self.seconds, self.calls, self.before_answering = seconds, [], lambda name, turn: None

    def answer(self, asked):
        name = re.search(r"file-\w+", asked.prompt)[0]
        told = [str(each["content"]) for each in asked.messages if each["role"] == "tool"]
        turn = next((n for n in (2, 1) if any(f"wrote {n}" in each for each in told)), 0)
        role = "executor" if "task_done" in asked.tools else "planner" if "submit_plan" in asked.tools else "reviewer"
        self.calls.append((name, role, turn))
        threading.Event().wait(self.seconds)
        if role != "executor":
            return plan(f"{name}.*") if role == "planner" else review("APPROVE")
        self.before_answering(name, turn)
        commands = (f"echo {name} > {name}.a && echo wrote $((1))", f"cp {name}.a {name}.b; echo wrote $((2))")
        return bash(commands[turn]) if turn < 2 else done()
