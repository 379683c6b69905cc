"""Processes forked from one that has paid for the imports, which take a new interpreter two seconds."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["tests.support.warm"])


class Fusion:
    """The `fusion` command in a session of its own, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, words, *, cwd, log):
        reader, writer = context.Pipe(duplex=False)
        with reader, writer:
            self._process = context.Process(target=_fusion, args=(words, dict(os.environ), cwd, writer, log))
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()))
        self.pid = self._process.pid

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("fusion", timeout)
        return self.poll()


def adopt(environment):
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    tempfile.tempdir = None


def _fusion(words, environment, cwd, output, log):
    from fusion.cli import main

    os.setsid()
    os.chdir(cwd)
    adopt(environment)
    with output, log.open("a") as errors:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(errors.fileno(), sys.stderr.fileno())
    main(words, "fusion")
