"""What runs inside a Mortal: the real engine, with crash points put around its writes.

A job's points are its start, the end of each git command that writes, each side of each commit that changes a row,
and each file of a folder that is being deleted.

Two kinds are left out because the disk is the same as at the point before: the near side of a commit when nothing
outside the database has been touched, and the far side of a commit that only audits a git command.
"""

import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

from fusion import wiring
from fusion.engine.engine import Engine
from fusion.repo import git
from fusion.store.database import db, open_database

GIT_WRITES = {*git._WRITES, "update-index", "write-tree"}
FILE_WRITES = {"os.remove", "os.rename", "os.rmdir", "os.mkdir"}


class _Thread(threading.local):
    phase = None  # Set in a job's thread, on its first attempt.
    points = 0
    touched = False
    in_git = False
    rows_before = 0


class Hooks:
    def __init__(self, pipe, fatal_point, among):
        self.pipe, self.fatal_point, self.among = pipe, fatal_point, among
        self.here, self.spawning = _Thread(), threading.Lock()
        self.commits = self.allowed = 0

    def run_engine(self):
        self.allowed = self.pipe.recv()
        open_database()
        self._wrap(db.obj, "begin", self._begin)
        self._wrap(db.obj, "commit", self._commit)
        self._wrap(git.Git, "attempt", self._git)
        self._wrap(subprocess.Popen, "__init__", self._spawn)
        self._wrap(Engine, "tick", self._tick)
        sys.addaudithook(self._notice_files)
        with Engine([replace(kind, run=self._counted(kind.run)) for kind in wiring.JOB_KINDS]).running():
            threading.Event().wait()

    def _wrap(self, owner, name, around):
        real = getattr(owner, name)
        setattr(owner, name, lambda *arguments, **options: around(real, *arguments, **options))

    def _counted(self, run):
        def counted(attempt):
            if not attempt.job.lost_leases:
                self.here.phase = attempt.job.phase or attempt.job.kind
            self._point("after its claim")
            return run(attempt)

        return counted

    def _point(self, name):
        name = f"{self.here.phase}, {name}"
        if self.here.phase and self.among in name and self.here.points == self.fatal_point:
            self.pipe.send(name)
            os.kill(os.getpid(), signal.SIGKILL)
        self.here.points, self.here.touched = self.here.points + (self.among in name), False

    def _begin(self, begin, *arguments, **options):
        self.here.rows_before = db.connection().total_changes
        return begin(*arguments, **options)

    def _commit(self, commit):
        if db.connection().total_changes == self.here.rows_before:
            return commit()
        if self.here.touched and not self.here.in_git:
            self._point("before a commit")
        commit()
        if not self.here.in_git:
            self._point("after a commit")
        self.commits += 1
        if self.commits >= self.allowed:
            # This thread has the process's write lock but not SQLite's, so the test can write and the engine cannot.
            with self.spawning:
                self._report("held")
        return None

    def _git(self, attempt, own, *words, **options):
        self.here.in_git = True
        try:
            reply = attempt(own, *words, **options)
        finally:
            self.here.in_git = False
        if words[0] in GIT_WRITES and words[:2] != ("worktree", "list"):
            self._point(f"after git {words[0]}")
        return reply

    def _spawn(self, spawn, *arguments, **options):
        self.here.touched |= not self.here.in_git
        with self.spawning:
            return spawn(*arguments, **options)

    def _notice_files(self, event, arguments):
        if event == "os.remove" and arguments[1] != -1:  # Only `rmtree` names a file by its folder's descriptor.
            self._point("before deleting a file")
        if event in FILE_WRITES or (event == "open" and arguments[2] & os.O_WRONLY and arguments[2] & os.O_CREAT):
            self.here.touched |= not self.here.in_git

    def _tick(self, tick, engine, now):
        before, was_busy = self.commits, engine.busy_with
        then = tick(engine, now)
        if engine.busy_with:
            return then
        if not was_busy and self.commits == before:
            self._report("idle")
        return now

    def _report(self, state):
        self.pipe.send(state)
        try:
            self.allowed = self.commits + self.pipe.recv()
        except EOFError:  # The test is gone.
            os._exit(1)
