import time

from fusion.engine import schedules
from fusion.engine.schedules import Schedule
from fusion.memory import tending
from fusion.stop import Stopped
from fusion.store.database import transaction
from tests.memory.support import found, put, read, refusal
from tests.planning.support import Talk
from tests.support.model import call


def job(board, name):
    return next(each for each in board.ok("GET", "/memory/jobs") if each["name"] == name)


def run(board, name):
    assert board.call("POST", "/api/memory/compact" if name == "compact" else f"/api/memory/jobs/{name}")[0] == 202
    board.settle()
    return job(board, name)


def come_due(board):
    with transaction():
        for each in list(Schedule.select()):
            schedules.fire(each.key, each.due_at)
    board.settle()


def test_compaction_keeps_the_version_before_and_every_edit_made_meanwhile(board):
    talk = Talk()
    old = f"{board.model.learn(talk)}\n" + "- Use tabs.\n" * 20

    def meanwhile(act):
        talk.answers = [lambda asked: (act(), call("submit_memory", content="- Tabs."))[1]]
        put(board, "MEMORY.md", old)
        return run(board, "compact")

    assert refusal(board, "POST", "/compact") == (409, "MEMORY_EMPTY") and not Schedule.select().exists()
    assert refusal(board, "POST", "/jobs/nap") == (404, "JOB_NOT_FOUND")
    failed = meanwhile(lambda: put(board, "MEMORY.md", f"Mine\n{old}"))
    assert failed["status"] == "failed" and "changed meanwhile" in failed["reason"] and read(board) == f"Mine\n{old}"

    assert meanwhile(lambda: board.ok("DELETE", "/memory/jobs/compact"))["status"] == "idle"
    assert read(board) == old

    ended = meanwhile(lambda: put(board, "MEMORY.md", f"{old}- Added.\n"))
    assert ended["outcome"] == f"MEMORY.md went from {len(old)} to 8 characters." and ended["doneAt"]
    (earlier,) = board.ok("GET", "/memory/versions")
    assert read(board) == "- Tabs.\n- Added.\n" and earlier["replacedBy"] == "compaction"
    assert "<del>- Use tabs.</del>" in board.page(f"/memory/versions/{earlier['id']}")

    talk.answers = [call("submit_memory", content=old * 2)]
    put(board, "MEMORY.md", old)
    board.set(memoryCompactSchedule="0 3 * * *")
    come_due(board)
    assert len(talk.requests) == 3 and "no model was asked" in job(board, "compact")["outcome"]
    board.set(memoryCompactSize=100)
    come_due(board)
    assert "no shorter" in job(board, "compact")["outcome"] and read(board) == old
    come_due(board)
    assert len(talk.requests) == 4 and "At 03:00" in board.page("/memory")


def test_extraction_and_dreams_apply_once_to_the_files_as_they_are_even_when_interrupted(board, monkeypatch):
    talk = Talk()
    marker = board.model.learn(talk)
    put(board, "MEMORY.md", f"# {marker}\n\n- Keep.\n- Stale\n  fact.\n- Edited.\n- Also keep.\n")
    put(board, "2024-05-01.md", f"- {marker} Flaky clock.")
    put(board, "2024-05-03.md", "- Flaky clock again.")

    def extracted(*numbers):
        prune = [{"number": number, "reason": "Outdated."} for number in numbers]
        return call("submit_insights", insights=[{"category": "Pitfalls", "text": "Freeze the clock."}], prune=prune)

    def edit_then_answer(asked):
        put(board, "MEMORY.md", f"# {marker}\n\n- New.\n- Keep.\n- Stale\n  fact.\n- Edited twice.\n- Also keep.\n")
        return extracted(2, 3)

    def stopped_once(self, *arguments, add=tending.Tending.add):
        add(self, *arguments)
        monkeypatch.setattr(tending.Tending, "add", add)
        raise Stopped

    talk.answers = [extracted(1, 2, 3), edit_then_answer]
    assert run(board, "extract")["outcome"] == "Found 1 insight and pruned 1 passage."
    assert "Prune at most 2" in talk.requests[1].raw and "Flaky clock again" in talk.requests[0].prompt
    kept = f"# {marker}\n\n- New.\n- Keep.\n- Edited twice.\n- Also keep.\n"
    assert read(board) == kept and read(board, "memory-insights.md") == "## Pitfalls\n\n- Freeze the clock.\n"
    audit = read(board, "memory-audit.md")
    assert "Outdated.\n\n> - Stale\n>   fact." in audit and "Edited" not in audit and found(board, "stale") == []

    talk.answers = [call("submit_dream", themes=["Clocks hurt."], lasting=["Tests freeze time."])]
    monkeypatch.setattr(tending.Tending, "add", stopped_once)
    assert run(board, "dream")["outcome"] == "Distilled 2 days of notes, with 1 lasting fact."
    assert len(talk.requests) == 3 and read(board, "DREAMS.md") == "## 2024-05-01 to 2024-05-03\n\n- Clocks hurt.\n"
    assert read(board) == f"{kept}\n## Distilled from daily notes by a model\n\n- Tests freeze time.\n"

    board.set(memoryDreamSchedule="0 4 * * *")
    come_due(board)
    assert len(talk.requests) == 3 and job(board, "dream")["dueAt"] > time.strftime("%Y")
    put(board, "2024-05-04.md", "- Something new.")
    come_due(board)
    assert "Something new" in talk.requests[3].prompt and "Flaky" not in talk.requests[3].prompt
    assert read(board).count("Tests freeze time.") == 1
