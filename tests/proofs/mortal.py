"""The engine in a process of its own, which a test can hold still after any commit, or kill."""

import os
from contextlib import suppress

import psutil

from tests.support import forks, until

PATIENCE = 90


class Mortal:
    def __init__(self, fatal_point=None, among=""):
        """With a `fatal_point`, it kills itself at that point of each job that has not been through a crash.

        Only the points whose names hold `among` are counted.
        """
        self._pipe, theirs = forks.context.Pipe()
        arguments = (dict(os.environ), theirs, fatal_point, among)
        self._process = forks.context.Process(target=_live, args=arguments, daemon=True)
        self._process.start()
        theirs.close()

    def work(self, commits=float("inf")):
        """Let it go on for so many commits. Returns "held", "idle", or the point at which it killed itself."""
        self._pipe.send(commits)
        assert self._pipe.poll(PATIENCE), "the engine neither rests nor commits"
        ending = self._pipe.recv()
        if ending == "held":
            until(lambda: not self._has_commands())
        return ending

    def kill(self):
        self._process.kill()
        self.exit_code()

    def exit_code(self):
        self._process.join(PATIENCE)
        self._pipe.close()
        return self._process.exitcode

    def _has_commands(self):
        with suppress(psutil.NoSuchProcess):
            return any(each.status() != psutil.STATUS_ZOMBIE for each in psutil.Process(self._process.pid).children())
        return True


def work_until_idle():
    engine = Mortal()
    assert engine.work() == "idle"
    engine.kill()


def _live(environment, *arguments):
    from tests.proofs.hooks import Hooks

    forks.adopt(environment)
    Hooks(*arguments).run_engine()
