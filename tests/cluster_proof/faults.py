"""Tasks go through while a node is killed, one is frozen, one is cut off, and PostgreSQL is restarted twice."""

import signal
import time

from tests.support import until

ABSENCE = 25  # Seconds. Well past the silence after which a node counts as gone.


def run(board, options):
    board.model.seconds = 0.5
    board.begin()
    board.join("desktop", "server")
    board.add(options.tasks)
    desktop, server, wire = board.nodes["desktop"], board.nodes["server"], board.stage.machines["laptop"]
    faults = (
        ("killed", "desktop", desktop.kill, lambda: desktop.work()),
        ("frozen", "server", lambda: server.signal(signal.SIGSTOP), lambda: server.signal(signal.SIGCONT)),
        ("cut off", "laptop", lambda: wire.set_connected(False), lambda: wire.set_connected(True)),
    )
    for number, (what, name, strike, mend) in enumerate(faults):
        board.await_landings(options.tasks * (1 + 2 * number) // 12)
        until(lambda name=name: len(_attempts_on(board, name)) > 1, 120)
        strike()
        struck, held = time.time(), _attempts_on(board, name)
        until(lambda held=held: not _stranded(board, held), 120, 0.2)
        yield f"Node {what}: its {len(held)} tasks all go on elsewhere after", f"{time.time() - struck:.1f} s"
        time.sleep(max(0, struck + ABSENCE - time.time()))
        mend()
    for part, mode in ((9, "fast"), (10, "immediate")):
        board.await_landings(options.tasks * part // 12)
        board.stage.database.control("restart", "-m", mode)
        (before,), struck = board.ask("SELECT count(*) FROM task WHERE outcome > ''")[0], time.time()
        board.await_landings(min(before + 3, options.tasks))
        yield f"PostgreSQL restarted ({mode}): three more have landed after", f"{time.time() - struck:.1f} s"
    board.await_landings(options.tasks)
    yield "Tasks landed", board.ask("SELECT count(*) FROM task WHERE outcome = 'landed'")[0][0]
    yield (
        "Worktrees taken over by another node",
        board.ask("SELECT count(*) FROM event WHERE kind = 'task:handed-over'")[0][0],
    )
    until(lambda: [each["health"] for each in board.api.ok("GET", "/nodes")] == ["up"] * 3, 60)


def _attempts_on(board, name):
    query = "SELECT subject FROM job JOIN node ON node.id = job.node WHERE kind = 'node' AND attempt > '' AND name = %s"
    return {subject: name for (subject,) in board.ask(query, name)}


def _stranded(board, held):
    """Those that no other node has taken up yet, and that have not landed."""
    busy = "SELECT subject, name FROM job JOIN node ON node.id = job.node WHERE kind = 'node' AND attempt > ''"
    moved = [subject for subject, name in board.ask(busy) if held.get(subject, name) != name]
    landed = [task for (task,) in board.ask("SELECT id FROM task WHERE outcome > ''")]
    held |= {task: None for task in (*moved, *landed) if task in held}
    return [task for task, name in held.items() if name]
