"""Tasks from created to landed, with a model that answers at once."""

import itertools
import time

from tests.bench.figures import Row, memory, timed
from tests.support import processes_in, until
from tests.support.model import runs, writes

SUITE = 5

_numbers = itertools.count()


def scripts(count):
    return [writes(f"file{next(_numbers)}.txt") for _ in range(count)]


def land(server, batch):
    for task_id in [server.add(script, "Add one line.") for script in batch]:
        until(lambda task_id=task_id: server.task(task_id)["commit"], seconds=120, every=0.025)
    return batch


def measure(server):
    def rounds(count, times):
        samples = []
        for _ in range(times):
            time.sleep(0.3)  # The last round's worktrees are being put away.
            samples += timed(lambda _: land(server, scripts(count)), 1, "s")
        return samples

    server.kill()
    server.start()
    yield Row("The first task after a start, which loads the model", rounds(1, 1), "s")
    requests = [asked.raw.encode() for _, asked in land(server, scripts(1))[0].requests]
    yield Row("Model calls for a one-line task", [len(requests)], "", 5)
    yield Row("Request bytes for that task", [sum(map(len, requests)) / 1000], "KB", 37)
    yield Row("One-line task, created to landed", rounds(1, 9), "s", 0.7)
    yield Row("Ten such tasks", rounds(10, 5), "s", 4)
    yield Row("Memory once a model is loaded", memory(server), "MB", 200)
    yield Row("Pause, until the agent's command has ended", [pause(server) for _ in range(5)], "ms", 1000)
    yield Row(f"Ten ready tasks behind a suite of T = {SUITE} s", [queue(server) for _ in range(3)], "T", 2.5)
    server.repo.commit({f"src/{n % 100}/module{n}.py": f"VALUE = {n}\n" * 40 for n in range(5000)})
    yield Row("One-line task in a repository of 5,000 files", rounds(1, 5), "s")


def pause(server):
    task_id = server.add(runs("trap '' TERM; sleep 60"))
    until(lambda: processes_in(server.folder))
    return timed(lambda _: server.do(task_id, "pause") and until(lambda: not processes_in(server.folder)), 1)[0]


def queue(server):
    """The first is already being tested when the others are made ready, which is the worst order."""
    server.set(autoMerge=False)
    ids = [server.add(script) for script in scripts(10)]
    for task_id in ids:
        server.reaches(task_id, "waiting")
    server.set(testCommand=f"sleep {SUITE}")
    for task_id in ids:
        server.reaches(task_id, "waiting")
    started = time.perf_counter()
    server.do(ids[0], "merge")
    until(lambda: processes_in(server.folder))
    for task_id in ids[1:]:
        server.do(task_id, "merge")
    for task_id in ids:
        server.reaches(task_id, "done")
    taken = time.perf_counter() - started
    server.set(autoMerge=True, testCommand="true")
    return taken / SUITE
