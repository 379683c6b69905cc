"""Every page, API route and command that reads, on a small board and on a large one. docs/speed.md gives the method."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from fusion.plugins import host
from fusion.store.database import db, open_database
from tests.bench.figures import timed
from tests.bench.sweep import commands, furnish, requests
from tests.support import environment
from tests.support.board import Board
from tests.support.model import Model
from tests.support.repo import Repo

LIMITS = {"Pages": 50, "API, reading": 50, "API, writing": 50, "Commands": 500}


@dataclass
class Cost:
    ms: float
    queries: int | None = None


def main():
    parser = argparse.ArgumentParser("python -m tests.bench.sweep")
    parser.add_argument("--tasks", type=int, default=furnish.LARGE.tasks)
    parser.add_argument("--all", action="store_true", help="list every row, and not only those over their limit")
    options, large = parser.parse_args(), furnish.LARGE
    small, large = measured(furnish.SMALL), measured(replace(large, tasks=options.tasks))
    print(f"\n{'':<16}{'Timed':>8}{'Median, small':>16}{'Median, large':>16}{'Worst, large':>16}{'Over':>8}")
    for sort, limit in LIMITS.items():
        few, many = ([cost.ms for (its, _), cost in each.items() if its == sort and cost] for each in (small, large))
        figures = "".join(f"{each:>13.1f} ms" for each in (statistics.median(few), statistics.median(many), max(many)))
        print(f"{sort:<16}{len(many):>8}{figures}{sum(each > limit for each in many):>8}")
    print(f"\n{'':<70}{'Small':>22}{'Large':>22}")
    for key, cost in large.items():
        before = small.get(key)
        if cost and before and (options.all or cost.ms > LIMITS[key[0]] or (cost.queries or 0) > (before.queries or 0)):
            cells = (f"{each.ms:.1f} ms, {each.queries or '-'} queries" for each in (before, cost))
            print(f"{key[1][:68]:<70}{''.join(cell.rjust(22) for cell in cells)}")
    print("\nThis board has nothing for:", ", ".join(name for (_, name), cost in large.items() if not cost))


def measured(size):
    with tempfile.TemporaryDirectory(prefix="fusion-sweep-") as name, Model().serving() as model:
        os.environ.update(environment(folder := Path(name)), **model.environment)
        furnish.add_files(repo := Repo(folder / "repo"), size.files)
        open_database()
        with Board(repo, model).open() as board, host.serving():
            furnish.furnish(board, size)
            return dict(_costs(board))


def _costs(board):
    head = board.repo.git("rev-parse", "HEAD")
    for path in requests.reads(board.app, head):
        yield (
            ("API, reading" if path.startswith("/api") else "Pages", path.replace(head, "HEAD")),
            _request(board, "GET", path),
        )
    for words in commands.every():
        done = []
        took = timed(lambda _, words=words: done.append(_run(board, words)), 3)  # noqa: B023
        yield ("Commands", f"fusion {' '.join(words)}"), None if done[0].returncode else Cost(statistics.median(took))
    for method, path, body in requests.WRITES:
        yield ("API, writing", f"{method} {path}"), _request(board, method, path, body)


def _run(board, words):
    return subprocess.run(["fusion", *words], cwd=board.repo.path, capture_output=True, check=False)


def _request(board, method, path, body=None):
    def send(number):
        return board.call(
            method, path.replace("{}", str(number)), body and json.loads(json.dumps(body).replace("{}", str(number)))
        )[0]

    if send(100) >= 400:  # The first also compiles its templates.
        return None
    db.query_hooks.append(count := lambda event: queries.append(event))
    queries = []
    send(101)
    db.query_hooks.remove(count)
    return Cost(statistics.median(timed(send, 5)), len(queries))


if __name__ == "__main__":
    main()
