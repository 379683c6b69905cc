import threading
from typing import Literal

from fusion.engine import jobs
from fusion.engine.jobs import Job
from fusion.harness.conversations import Conversation
from fusion.routines import runs, steps
from fusion.routines.steps import Result, Step, StepKind
from fusion.store.database import transaction
from fusion.tasks import needs
from tests.planning.support import Talk
from tests.routines.support import Handle, command, each_step, task
from tests.support.model import call


def test_commands_share_a_clean_checkout_that_is_set_up_and_a_failure_files_a_task_and_reaches_the_inbox(
    board, repo, sandbox
):
    tip = repo.commit({"version": "committed\n"})
    (repo.path / "version").write_text("the user's\n")
    board.set(setupCommand="echo ready > made")
    routine = Handle(
        board,
        command(f"cat version made; echo 1 > left; echo x > {repo.path}/version; exit 3", continueOnFailure=True),
        command("cat left; seq 99999; echo '```'; false"),
        command("echo never"),
        task("Mend it", onlyAfterFailure=True, priority="high", continueOnFailure=True),
    )
    run_id = routine.trigger()
    board.run_until(lambda: routine.run(run_id)["steps"][3]["status"] == "succeeded")
    board.do("FN-1", "pause")
    run = routine.settled(run_id)

    assert each_step(run, "status") == ["failed", "failed", "skipped", "succeeded"] and run["commit"] == tip
    assert (run["status"], run["reason"]) == ("failed", "Step 2: The command failed (exit code 1).")
    first, second, *_ = each_step(run, "output")
    assert first.startswith("committed\nready\n") and second.startswith("1\n1\n2\n") and len(second) < 32_000
    assert (repo.path / "version").read_text() == "the user's\n"
    assert list(board.project.folder.glob("worktrees/routine-*")) == []
    filed = board.task("FN-1")
    assert filed["priority"] == "high" and filed["description"].endswith("99999\n```\n````")
    assert "The routine “Nightly” failed" in board.page("/inbox") and routine.now()["failing"]

    board.ok("POST", f"{routine.path}/dismiss")
    assert needs.count() == 0
    board.set(setupCommand="echo no tools; false")
    routine.change(steps=[command("true")])
    assert each_step(routine.settled(routine.trigger()), "output") == ["no tools\n"] and needs.count() == 1
    board.set(setupCommand=None)
    assert routine.settled(routine.trigger())["status"] == "succeeded" and needs.count() == 0


def test_a_run_waits_out_a_pause_and_its_command_can_be_cancelled_interrupted_or_run_out_of_time(board):
    def at_work():
        return board.run_until(lambda: routine.run(run_id)["steps"][0]["output"] and board.sleepers())

    routine = Handle(board, command("echo begun; sleep 60"), task("Never"))
    run_id = routine.trigger()
    for pause, reason in (("enginePaused", "The engine is paused."), ("globalPause", "Everything is paused.")):
        board.set(**{pause: True})
        assert routine.settled(run_id)["reason"] == reason and routine.run(run_id)["steps"][0]["status"] == "queued"
        board.set(**{pause: False})
    at_work()
    board.ok("POST", f"{routine.path}/runs/{run_id}/cancel")
    run = routine.settled(run_id)
    assert each_step(run, "status") == ["cancelled", "skipped"] and run["steps"][0]["output"] == "begun\n"
    assert board.sleepers() == [] and board.call("POST", f"/api{routine.path}/runs/{run_id}/cancel")[0] == 409

    routine.change(steps=[command("echo again >> log; cat log; sleep 60", repeatable=True, timeout=1)])
    run_id = routine.trigger()
    at_work()
    with transaction():
        jobs.interrupt(Job.kind == runs.STEP_JOB)
    (step,) = routine.settled(run_id)["steps"]
    assert step["output"] == "again\nagain\n" and "timed out" in step["reason"] and board.sleepers() == []


def test_a_prompt_sees_earlier_output_has_tools_only_with_a_trusted_payload_and_fails_when_it_says_so_or_is_late(
    board, monkeypatch
):
    ended = threading.Event()
    talk = Talk(
        call("submit_result", output="The first finding"),
        call("submit_result", output="It does not hold", succeeded=False),
        lambda asked: ended.wait(30) and call("submit_result", output="Too late"),
    )
    prompt = {"type": "prompt", "prompt": f"Look {board.model.learn(talk)}"}
    routine = Handle(board, prompt, prompt)
    run = routine.settled(routine.trigger(payload="From a stranger"))

    assert each_step(run, "output") == ["The first finding", "It does not hold"] and run["status"] == "failed"
    assert "The first finding" in talk.requests[1].prompt and "```\nFrom a stranger\n```" in talk.requests[1].prompt
    assert list(talk.requests[1].tools) == ["submit_result"] and "README.md" not in talk.requests[1].prompt

    monkeypatch.setattr(runs, "RUNS_KEPT", 0)
    routine.change(trusted=True, steps=[{**prompt, "timeout": 1}])
    assert routine.settled(routine.trigger(payload="From a friend"))["reason"] == "Step 1: It timed out after 1 s."
    ended.set()
    assert "From a friend" in talk.requests[2].prompt and "read" in talk.requests[2].tools
    assert routine.statuses() == ["failed"] and Conversation.select().count() == 1


def test_an_added_kind_of_step_is_checked_offered_and_run_and_fails_plainly_once_it_is_gone(board, monkeypatch):
    class Greeting(Step):
        type: Literal["greet"]
        whom: str

    monkeypatch.setitem(steps.KINDS, "greet", StepKind("greet", "Greet", Greeting, lambda step, _: Result(step.whom)))
    routine = Handle(board, {"type": "greet", "whom": "all"})

    assert each_step(routine.settled(routine.trigger()), "output") == ["all"]
    assert 'name="step-1-whom"' in board.page(f"{routine.path}/edit")
    del steps.KINDS["greet"]
    assert "no step of the type “greet”" in routine.settled(routine.trigger())["reason"]
    assert "no longer installed" in board.page(f"{routine.path}/edit")
