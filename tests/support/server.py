import http.client
import json
import os
import signal
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

from fusion.sandbox import choice
from tests.support import forks, until
from tests.support.api import Api


class Server(Api):
    def __init__(self, folder, repo, model, token, *, forked=False):
        """If it is `forked`, its imports are already done, unless the command or the environment asks for others."""
        self.folder, self.repo, self.model, self.token, self.forked = folder, repo, model, token, forked
        self.process, self.host, self.port, self.command = None, "127.0.0.1", 0, ["fusion", "serve"]

    def start(self, *options, **settings):
        """With no options it serves the repository."""
        self.launch(*self.command, *(options or ("--repo", str(self.repo.path))))
        if settings:
            self.set(**settings, **({"allowUnsandboxed": True} if choice.in_force().problem else {}))
        return self

    def launch(self, *command):
        self.process = self._spawn([*command, "--port", str(self.port)], self.folder / "server.log")
        announced = self.process.stdout.readline()
        assert announced, self.log
        self.link = announced.split()[-1]
        self.host, self.port = urlsplit(self.link).hostname, urlsplit(self.link).port
        self.url = f"http://{self.host}:{self.port}"
        until(lambda: self.call("GET", "/api/health")[0] == 200)

    def _spawn(self, command, log):
        if self.forked and command[0] == "fusion" and "PYTHONPATH" not in os.environ:
            return forks.Fusion(command[1:], cwd=self.folder, log=log)
        with log.open("a") as errors:
            return subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.PIPE, stderr=errors, text=True, start_new_session=True
            )

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def kill(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process.stdout.close()
            self.process = None

    def call(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, self.port, timeout=30)
        try:
            sent = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
            connection.request(method, path, None if body is None else json.dumps(body), sent)
            response = connection.getresponse()
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.getheader("Content-Type", "") else text
        finally:
            connection.close()

    def cli(self, *words, **options):
        return subprocess.run(
            ["fusion", *words], cwd=self.repo.path, capture_output=True, text=True, timeout=60, **options
        )
