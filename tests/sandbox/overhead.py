"""What each sandbox adds to a command: `python -m tests.sandbox.overhead`."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store.database import open_database
from tests.sandbox.backends import policy_in, use
from tests.support.repo import Repo


def report(name, run):
    def once():
        started = time.perf_counter()
        run()
        return time.perf_counter() - started

    print(f"{name}: {statistics.median(once() for _ in range(40)) * 1000:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FUSION_HOME"] = f"{folder}/data"
        open_database()
        shell = Shell(policy_in(Repo(Path(folder, "repo"))), Stop(), allow_unsandboxed=True)
        report("bash alone", lambda: subprocess.run(["bash", "-c", ":"], check=True))
        for name in ("none", "bubblewrap", "landlock", "landlock-no-namespaces"):
            with pytest.MonkeyPatch.context() as patch:
                use(name, patch)
                report(name, lambda: shell.run(":", 10))
