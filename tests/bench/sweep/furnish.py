"""A board with every feature in use. FN-1 has landed, FN-2 waits in review, and everything else has the id 1."""

import io
import subprocess
from dataclasses import dataclass

from fusion.engine.jobs import Job
from fusion.harness.transcript import Entry
from fusion.insights.models import Insight
from fusion.research.models import ResearchRun, ResearchSource
from fusion.store.database import transaction
from fusion.store.events import Event
from tests.bench.seed import add_tasks, sentences
from tests.support import TOKEN
from tests.support.model import writes


@dataclass(frozen=True)
class Size:
    tasks: int
    log_rows: int
    agents: int
    research_runs: int
    files: int
    others: int  # Of routines, missions, chats, mail, interviews, insights and to-dos, each.


SMALL = Size(tasks=30, log_rows=200, agents=3, research_runs=3, files=20, others=3)
LARGE = Size(tasks=10_000, log_rows=200_000, agents=500, research_runs=1000, files=50_000, others=100)


def add_files(repo, count):
    files = "".join(
        f"M 644 inline src/{n // 2500}/{n // 50}/file_{n}.py\ndata <<E\nVALUE = {n}\nE\n" for n in range(count)
    )
    stream = f"commit refs/heads/main\ncommitter T <t@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n{files}"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream.encode(), check=True)
    repo.git("reset", "--hard")


def furnish(board, size):
    say = sentences()
    board.settle(board.add(writes("landed.txt")))
    board.set(autoMerge=False)
    board.settle(board.add(writes("new.txt")))
    board.set(enginePaused=True)
    for revision in (0, 1):
        board.ok("PUT", "/tasks/FN-2/documents/notes", {"text": say(300), "baseRevision": revision})
    upload = {"files": (io.BytesIO(b"Some words"), "notes.txt")}
    board.client.post("/api/tasks/FN-2/attachments", data=upload, headers={"Authorization": f"Bearer {TOKEN}"})
    board.ok("PUT", "/memory", {"content": say(20)})
    board.ok("PUT", "/memory", {"content": "".join(f"- {say(20)}\n" for _ in range(size.others))})
    board.ok("POST", "/plugins", {"source": "auto-label"})
    add_tasks(board.project, size.tasks)
    for number in range(size.agents):
        boss = {"manager": 1 + (number - 1) // 5} if number else {}
        board.ok("POST", "/agents", {"name": f"Agent {number}", **boss})
    board.ok("POST", "/agents/1/wake")
    board.ok("POST", "/todo-lists", {"name": "Ideas"})
    for number in range(size.others):
        _one_of_each(board, say, number)
    board.call("POST", "/api/routines/1/trigger")
    board.call("POST", "/api/insights/runs")
    with transaction():
        _research(board, say, size.research_runs)
        _logs(board, say, size.log_rows // 2)
        Job.delete().where(Job.kind == "follow").execute()


def _one_of_each(board, say, number):
    steps, cron = [{"type": "command", "command": "true"}], {"type": "cron", "cron": "0 3 1 1 *"}
    slices = [{"title": say(3), "features": [{"title": say(4), "acceptanceCriteria": [say(8)]} for _ in range(4)]}] * 3
    for path, body in {
        "/routines": {"name": f"Routine {number}", "trigger": cron, "steps": steps},
        "/missions": {"title": say(4), "milestones": [{"title": say(3), "slices": slices}]},
        "/chats": {"text": say(20), "agentId": 1},
        "/mail": {"text": say(40), "to": 2},
        "/interviews": {"description": say(30)},
        "/todo-lists/1/items": {"text": say(8)},
    }.items():
        status, reply = board.call("POST", f"/api{path}", body)
        assert status < 300, (path, reply)
    with transaction():
        words = {"title": say(6), "suggestion": say(20), "detail": say(60)}
        Insight.create(project=board.project, category="testing", impact="normal", **words)


def _research(board, say, count):
    for _ in range(count):
        asked = {"providers": ["web"], "query": say(10), "summary": say(150)}
        run = ResearchRun.create(project=board.project, status="completed", ended_at=1, **asked)
        page = {
            "provider": "web",
            "private": False,
            "status": "fetched",
            "url": "https://example.com/",
            "title": say(5),
        }
        ResearchSource.insert_many([{"run": run, "number": n, "text": say(300), **page} for n in (1, 2, 3)]).execute()


def _logs(board, say, count):
    """As many rows of the event log, and of one task's transcript."""
    texts = [say(15) for _ in range(100)]
    event = {
        "project_id": board.project.id,
        "area": "database",
        "kind": "task:progress",
        "actor": "executor",
        "data": {},
    }
    for start in range(0, count, 100):
        Event.insert_many([{"subject": f"FN-{2 + start % 3}", "text": text, **event} for text in texts]).execute()
        entry = {"subject": "FN-2", "role": "executor", "kind": "text", "title": ""}
        Entry.insert_many([{"text": text, **entry} for text in texts]).execute()
