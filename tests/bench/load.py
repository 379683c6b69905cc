"""A busy board: 50 agents with 100 open pages, memory over 1,000 tasks, and git's share of a task."""

import json
import os
import re
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress

from simple_websocket import Client, ConnectionClosed

from tests.bench.figures import Row, memory, timed
from tests.bench.pipeline import land, scripts

AGENTS, PAGES, TASKS = 50, 100, 1000


def measure(server):
    yield from beside_git(server)
    server.kill()
    server.start(maxConcurrent=AGENTS)
    yield from crowd(server)
    server.set(maxConcurrent=4)
    for done in range(AGENTS, TASKS + 1, AGENTS):
        land(server, scripts(AGENTS))
        if done in (100, TASKS // 2, TASKS):
            yield Row(f"Memory after {done:,} more tasks", memory(server), "MB")
    yield Row("Errors in the server's log", [len(re.findall("ERROR|Traceback", server.log))], "", 0)


def beside_git(server):
    """Git's own trace says how long each of its processes ran. Starting one costs what `git version` does."""
    trace = server.folder / "trace.json"
    server.kill()
    os.environ["GIT_TRACE2_EVENT"] = str(trace)
    server.start()
    del os.environ["GIT_TRACE2_EVENT"]
    start = min(timed(lambda _: subprocess.run(["git", "version"], capture_output=True), 20))
    whole, counts, bare = [], [], []
    for _ in range(10):
        time.sleep(0.5)  # The last task's worktree is being put away.
        trace.write_text("")
        whole += timed(lambda _: land(server, scripts(1)), 1)
        events = map(json.loads, trace.read_text().splitlines())
        ran = [each["t_abs"] * 1000 for each in events if each["event"] == "atexit" and "/" not in each["sid"]]
        counts.append(len(ran))
        bare.append(sum(ran) + start * len(ran))
    yield Row("One-line task, with git traced", whole[1:], "ms")
    yield Row("Its git commands", counts[1:], "")
    yield Row("Those commands alone", bare[1:], "ms")


def crowd(server):
    """No executor gets its first answer until all of them are waiting for one."""
    together, batch, updates = threading.Barrier(AGENTS, timeout=120), scripts(AGENTS), Counter()
    for script in batch:
        script.executor[0] = lambda _, answer=script.executor[0]: (together.wait(), answer)[1]

    def follow(page):
        with suppress(ConnectionClosed):
            while page.receive():
                updates[page] += 1

    address, token = f"ws://127.0.0.1:{server.port}/live?page=", {"Authorization": f"Bearer {server.token}"}
    pages = [Client.connect(address + ("/", "/list")[number % 2], headers=token) for number in range(PAGES)]
    for page in pages:
        threading.Thread(target=follow, args=[page], daemon=True).start()
    yield Row(
        f"{AGENTS} agents at once and {PAGES} pages, until all land", timed(lambda _: land(server, batch), 1, "s"), "s"
    )
    yield Row("Pages dropped or left behind", [sum(not page.connected or updates[page] < 2 for page in pages)], "", 0)
    yield Row("Memory with them", memory(server), "MB")
    for page in pages:
        page.close()
