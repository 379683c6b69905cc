"""Several real nodes, on one PostgreSQL and one remote."""

import json
import signal
import threading

import psycopg
from simple_websocket import Client

from tests.support import TOKEN, until


def nodes(api):
    return {each["name"]: each for each in api.ok("GET", "/nodes")}


def begin(node, repo, *options):
    laptop = node("laptop").serve("--repo", str(repo.path), *options)
    laptop.set(testCommand="true", workflow="builtin:quick-fix", allowUnsandboxed=True)
    return laptop


def test_a_worker_takes_pinned_work_once_the_project_is_shared_and_every_page_follows(node, repo, remote):
    laptop, desktop = begin(node, repo), node("desktop").work("--label", "GPU", "--capacity", "2")
    task = laptop.add(text="file-1", pin="gpu")
    until(lambda: "only on laptop" in laptop.task(task)["reason"])
    page = Client.connect(f"ws://127.0.0.1:{laptop.port}/live?page=/", headers={"Authorization": f"Bearer {TOKEN}"})

    assert laptop.ok("POST", "/projects/1/share") == {"shared": True, "clonesLack": []}

    commit = laptop.reaches(task, "done")["commit"]
    until(lambda: commit[:7] in page.receive(30))
    page.close()
    assert remote.landed(task) == [commit] and remote.show("file-1.b") == "file-1"
    until(lambda: (repo.path / "file-1.b").exists())
    assert "+file-1" in laptop.call("GET", f"/api/tasks/{task}/diff")[1]
    assert ">desktop<" in laptop.call("GET", f"/tasks/{task}")[1]
    until(lambda: not list(desktop.folder.glob("data/projects/1/worktrees/*")))

    assert laptop.ok("POST", "/nodes/desktop/drain")["health"] in ("draining", "drained")
    held = laptop.add(text="file-2", pin="desktop")
    assert laptop.task(held)["reason"] == "Waiting for desktop, being drained."
    assert laptop.call("DELETE", "/api/nodes/desktop")[1]["code"] == "NODE_RUNNING"
    desktop.signal(signal.SIGTERM)
    assert desktop.process.wait(10) == 0 and laptop.ok("DELETE", "/nodes/desktop")["health"] == "down"
    assert "named or labelled desktop" in laptop.task(held)["reason"]

    laptop.ok("PATCH", f"/tasks/{held}", {"pin": ""})
    revert = laptop.do(task, "revert")["id"]
    assert [laptop.reaches(each, "done")["outcome"] for each in (held, revert)] == ["landed"] * 2
    assert remote.files() == ["README.md", "file-2.a", "file-2.b"]


def test_a_frozen_nodes_task_goes_on_elsewhere_from_its_checkpoint_and_it_can_store_nothing_later(
    node, repo, remote, steady, shared_database
):
    laptop, desktop = begin(node, repo, "--capacity", "0"), node("desktop").work()
    laptop.ok("POST", "/projects/1/share")
    asked, thawed = threading.Event(), threading.Event()

    def hold_the_second_turn(name, turn):
        if turn == 1 and not asked.is_set():
            asked.set()
            thawed.wait(60)

    steady.before_answering = hold_the_second_turn
    task = laptop.add(text="file-1")
    assert asked.wait(30)
    desktop.signal(signal.SIGSTOP)
    node("server").work()
    with psycopg.connect(shared_database, autocommit=True) as database:  # As if its silence had lasted.
        worker = "(SELECT worker FROM node WHERE name = 'desktop')"
        database.execute(
            f"UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 h' WHERE id = {worker}"
        )

    commit = laptop.reaches(task, "done")["commit"]
    transcript = laptop.ok("GET", f"/tasks/{task}/logs")
    thawed.set()
    desktop.signal(signal.SIGCONT)
    until(lambda: nodes(laptop)["desktop"]["health"] == "up" and not list(desktop.folder.glob("data/*/1/worktrees/*")))

    assert [turn for _, _, turn in steady.calls] == [0, 1, 1, 2] and remote.show("file-1.b") == "file-1"
    assert remote.landed(task) == [commit] and laptop.ok("GET", f"/tasks/{task}/logs") == transcript
    assert "It goes on at server, from its last checkpoint on desktop." in laptop.timeline(task)


def test_a_landing_keeps_to_pins_and_takes_along_what_was_edited_by_hand_on_a_drained_node(node, repo, remote):
    laptop, desktop = begin(node, repo), node("desktop").work()
    laptop.ok("POST", "/projects/1/share")
    laptop.set(autoMerge=False)
    theirs, edited = laptop.add(text="file-1", pin="desktop"), laptop.add(text="file-2", pin="laptop")
    laptop.reaches(theirs, "waiting"), laptop.reaches(edited, "waiting")
    (laptop.folder / "data/projects/1/worktrees/fn-2/mine.txt").write_text("By hand")
    laptop.ok("PATCH", f"/tasks/{edited}", {"pin": ""})
    laptop.ok("PATCH", f"/tasks/{theirs}", {"pin": "gpu"})
    laptop.ok("POST", "/nodes/laptop/drain")

    laptop.do(theirs, "merge"), laptop.do(edited, "merge")

    assert laptop.reaches(edited, "done") and remote.files() == ["README.md", "file-2.a", "file-2.b", "mine.txt"]
    assert laptop.do(theirs, "pause")["status"] == "paused" and "Traceback" not in desktop.log


def test_a_key_stays_on_its_node_until_it_is_shared(node, repo, remote, steady, shared_database):
    keyless = {"OPENAI_BASE_URL": None, "OPENAI_API_KEY": None}
    laptop = node("laptop", **keyless).serve("--repo", str(repo.path), "--capacity", "0")
    node("desktop", **keyless).work()
    laptop.set(testCommand="true", workflow="builtin:quick-fix", allowUnsandboxed=True)
    laptop.ok("POST", "/projects/1/share")
    laptop.ok("PUT", "/providers/openai-compatible", {"url": steady.server.url, "key": "hush-5d1c9e"})
    task = laptop.add(text="file-1")

    until(lambda: "desktop cannot use openai-compatible:scripted" in laptop.task(task)["reason"])
    until(lambda: nodes(laptop)["desktop"]["differences"] == ["It has no key or address for openai-compatible."])
    assert laptop.cli("node", "share-key", "openai-compatible").returncode == 0

    assert laptop.reaches(task, "done")["outcome"] == "landed"
    with psycopg.connect(shared_database) as database:
        assert "hush" not in json.dumps(database.execute("SELECT * FROM secret").fetchall())


def test_branches_run_on_different_nodes_and_their_work_comes_together(node, repo, remote):
    laptop = begin(node, repo, "--capacity", "1")
    node("desktop").work("--capacity", "1")
    laptop.ok("POST", "/projects/1/share")
    until(lambda: [each["projects"] for each in nodes(laptop).values()] == [{"repo": "ready"}] * 2)
    sides = [
        {"id": side, "kind": "script", "options": {"command": f"sleep 0.3; echo 1 > {side}", "keep": True}}
        for side in "ab"
    ]
    steps = [*sides, *({"id": kind, "kind": kind} for kind in ("prepare", "split", "join", "land", "end"))]
    ways = "prepare success split, split outcome:a a, split outcome:b b, a success join, b success join"
    ways += ", join success land, land success end"
    columns = [("work", "prepare"), ("done", "end"), ("archive", None)]
    workflow = {
        "name": "Both",
        "columns": [{"id": role, "name": role, "role": role, "entry": entry} for role, entry in columns],
        "nodes": [{"label": "Step", "column": "done" if each["id"] == "end" else "work", **each} for each in steps],
        "edges": [dict(zip(("source", "when", "target"), way.split(), strict=True)) for way in ways.split(", ")],
    }

    task = laptop.add(workflowId=laptop.ok("POST", "/workflows", workflow)["id"])
    for branch in ("FN-2", "FN-3"):
        until(lambda branch=branch: laptop.call("POST", f"/api/tasks/{branch}/allow", {})[0] == 200)

    assert laptop.reaches(task, "done")["outcome"] == "landed" and remote.files() == ["README.md", "a", "b"]
    pages = "".join(laptop.call("GET", f"/tasks/FN-{n}")[1] for n in (2, 3))
    assert ">laptop<" in pages and ">desktop<" in pages
