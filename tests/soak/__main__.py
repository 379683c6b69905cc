"""`make soak`: many tasks through a real server that keeps being killed. docs/reliability.md gives the method."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.soak.run import Soak
from tests.support import TOKEN, environment
from tests.support.cast import Cast
from tests.support.repo import Repo
from tests.support.server import Server


def main():
    options = _options()
    folder = Path(tempfile.mkdtemp(prefix="fusion-soak-"))
    print(f"Seed {options.seed}. Working in {folder}, which is kept if anything goes wrong.\n", flush=True)
    with Cast().serving() as cast:
        os.environ.clear()
        os.environ.update(environment(folder), **cast.environment)
        server = Server(folder, Repo(folder / "repo"), cast, TOKEN)
        soak = Soak(server, options.seed, options.minutes * 60)
        try:
            violations = soak.run(options.tasks, options.kills)
        finally:
            server.kill()
    for name, figure in {**soak.figures, "Violations": len(violations)}.items():
        print(f"{name:<48}{figure:>8}")
    if violations:
        sys.exit("\n" + "\n".join(violations))
    shutil.rmtree(folder)


def _options():
    parser = argparse.ArgumentParser("python -m tests.soak", formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--tasks", type=int, default=300, help="how many tasks, under 1,000")
    parser.add_argument("--kills", type=int, default=100, help="how many times to kill the server")
    parser.add_argument("--seed", type=int, default=1, help="chooses the tasks, the kills and the provider's errors")
    parser.add_argument("--minutes", type=float, default=45, help="fail if the board is not at rest by then")
    return parser.parse_args()


main()
