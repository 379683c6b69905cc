from fusion.demo.chat_server import Answer
from tests.acp.support import WRITE, Small
from tests.standing_agents.support import at_once, results
from tests.support.model import Script, bash, call, done, plan, writes


def test_a_task_stops_at_each_ask_and_an_approval_runs_that_call_once_across_a_restart(board, team):
    count = ("bash", {"command": "echo once >> log"})
    together = Answer(calls=[count, ("write", {"path": "b.txt", "content": "new"})])
    executor = [together, Answer(calls=[count]), bash("rm log"), call("delegate", job="Tidy"), done()]
    script = Script(executor, [plan("*")], child=[bash("echo child >> log"), done()])
    task = team.give(team.add("Ada", permissions={"commands": "ask"}), script)

    assert board.settle(task)["reason"].startswith("Ada asks to run commands: bash echo once >> log")
    (first,) = team.pending()
    assert list(board.worktree(task).glob("log")) == [] and board.page("/inbox/count") == "1"
    assert all(f"/mail/approvals/{first['id']}/approve" in board.page(path) for path in ("/inbox", f"/tasks/{task}"))

    team.restart()
    assert team.decide(first, "approve")[0] == 200
    team.restart()
    assert board.settle(task)["status"] == "waiting" and team.decide(first, "approve")[0] == 409
    (same_again,) = team.pending()
    assert same_again["arguments"] == first["arguments"] and same_again["id"] != first["id"]

    team.decide(same_again, "deny", note="Once is enough.")
    board.settle()
    (removing,) = team.pending()
    board.do(task, "comments", text="Keep the log.")
    assert board.settle(task)["status"] == "waiting" and team.decide(removing, "approve")[0] == 409
    board.do(task, "allow")

    assert board.settle(task)["outcome"] == "landed"
    assert (board.repo.show("log").split(), board.repo.show("b.txt")) == (["once", "child"], "new")
    assert "Once is enough." in script.told("executor", 2) and "Keep the log." in script.told("executor", 3)
    statuses = [each["status"] for each in board.ok("GET", "/approvals")][::-1]
    assert statuses == ["approved", "denied", "lapsed", "approved"]


def test_a_block_holds_in_a_step_that_a_workflow_gives_to_the_agent_and_in_a_race(board, team):
    team.add("Designer", permissions={"files": "block", "tasks": "block"})
    tries = [
        bash("echo new > a.txt"),
        call("write", path="a.txt", content="new"),
        call("file_task", title="A", description="B"),
    ]
    script = Script([Answer(calls=[each.calls[0] for each in tries]), call("ask_user", question="What now?")])
    raced = Script(script.executor)
    board.add(script, workflowId="builtin:design")
    team.do(1, "tasks", description=board.model.learn(raced), race=["openai-compatible:a", "openai-compatible:b"])
    raced.by_model = {name: Script(script.executor) for name in "ab"}
    board.settle()

    for each in (script, *raced.by_model.values()):
        assert ["do not let you" in told for told in results(each.asked("executor")[-1])] == [True] * 3
    assert script.asked("executor")[0].raw.count("You are Designer") == 1
    assert list(board.project.folder.glob("worktrees/*/a.txt")) == []


def test_an_acp_agent_is_refused_unless_its_own_tools_are_allowed(board, team):
    small = Small(board)
    board.set(acpPermissions="allow")
    small.script([WRITE])
    ada = team.add("Ada", permissions={"commands": "ask"})
    task = team.give(ada, Script([]))

    assert "Ada may not freely run commands" in board.settle(task)["reason"] and small.heard("prompt") == []
    before = team.agent(ada)["spent"]["tokens"]

    team.change(ada, permissions={"commands": "allow"})
    board.step()
    assert team.agent(ada)["spent"]["tokens"] > before and (board.worktree(task) / "made.txt").exists()


def test_tasks_wait_for_a_paused_or_deleted_agent_and_never_run_without_it(board, team):
    ada, bob = team.add("Ada", paused=True), team.add("Bob")
    task = team.give(ada, script := writes("a.txt"))
    assert board.settle(task)["reason"] == "Waiting for Ada, who is paused."

    board.do(task, "checkout", agentId="ada")
    board.ok("DELETE", f"/agents/{ada}")
    assert "has been deleted" in board.settle(task)["reason"] and script.requests == []

    board.do(task, "assign", agentId=bob)
    board.step()
    assert "You are Bob" in script.asked("planner")[0].raw


def test_of_many_who_check_out_at_once_one_gets_the_task(board, team):
    agents = [team.add(f"Agent {number}") for number in range(8)]
    task = board.add()

    statuses = at_once(8, lambda number: board.refused(task, "checkout", agentId=agents[number]))

    assert sorted(statuses, key=str) == [(200, None), *[(409, "CHECKED_OUT")] * 7]
    holder = agents.pop(statuses.index((200, None)))
    assert board.do(task, "checkout", agentId=holder)["checkedOutBy"] == holder
    assert {board.refused(task, verb, agentId=agents[0]) for verb in ("assign", "release")} == {(409, "CHECKED_OUT")}
    assert board.refused(task, "release") == (400, "BAD_INPUT")
    released = board.do(task, "release", agentId=holder)
    assert (released["checkedOutBy"], released["agentId"]) == (None, holder)
    assert board.do(task, "checkout", agentId=agents[0])["checkedOutBy"] == agents[0]
    assert board.do(task, "release", force=True)["checkedOutBy"] is None
