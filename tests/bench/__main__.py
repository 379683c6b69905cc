"""`make bench`: each figure beside its target. docs/speed.md gives the method."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.bench import board, load, pipeline, plugins
from tests.bench.seed import LIVE, TASKS, seed
from tests.support import TOKEN, environment
from tests.support.model import Model
from tests.support.repo import Repo
from tests.support.server import Server


def main():
    with tempfile.TemporaryDirectory(prefix="fusion-bench-") as name, Model().serving() as model:
        folder = Path(name)
        os.environ.clear()
        os.environ.update(environment(folder), **model.environment)
        repo = Repo(folder / "repo")
        seed(repo)
        print(f"{TASKS:,} tasks, {LIVE:,} live. {os.cpu_count()} cores, Python {platform.python_version()}.\n")
        print(f"{'Work':<58}{'Median':>12}{'Worst':>12}{'Target':>12}")
        server = Server(folder, repo, model, TOKEN)
        try:
            for part in [load] if sys.argv[1:] == ["load"] else (board, plugins, pipeline):
                for row in part.measure(server):
                    print(row, flush=True)
        finally:
            server.kill()


main()
