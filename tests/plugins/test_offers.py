import threading

import pytest

from fusion.engine.jobs import Job
from fusion.engine.schedules import Schedule
from fusion.plugins import instance, running
from fusion.plugins.offers import slots
from fusion.store import events
from fusion.tasks import configuration
from tests.support import until
from tests.support.model import Script, bash, call, done, writes
from tests.support.repo import Repo

HEARS_ALL = """
heard = []

@sdk.hook
def on_task_created(task):
    heard.append(f"created {task.id}")

@sdk.hook
def on_task_moved(from_column, to_column):
    heard.append(f"{from_column} > {to_column}")

@sdk.hook
def on_task_completed(task):
    heard.append(f"{task.outcome} {task.id}")

@sdk.hook
def on_agent_run_start(run):
    heard.append(f"{run.role} of {run.subject}")

@sdk.hook
def on_agent_run_end(run):
    heard.append(f"{run.role} {run.ending}")

@sdk.hook
def on_error(task, message):
    heard.append(f"failed {task.id}: {message}")
"""
FLOW = """
name: Flow
columns: [{id: new, name: New, role: work, entry: own}, {id: done, name: Done, role: done, entry: end},
          {id: archived, name: Archived, role: archive}]
nodes: [{id: own, kind: probe.step, label: Own, column: new}, {id: end, kind: end, label: End, column: done}]
edges: [{source: own, when: success, target: end}]
"""


def module(board, name="probe"):
    return running.named(board.project.id, name).module


def error(board):
    return board.ok("GET", "/plugins/probe")["error"]


def test_hooks_tell_a_tasks_whole_way_in_order(board, install):
    board.add(column="done")
    install(HEARS_ALL)

    task = board.add(writes("a.txt"), workflowId="quick-fix")
    board.settle()
    board.do(task, "archive")
    board.do(task, "unarchive")
    board.settle()

    assert module(board).heard == [
        *(f"created {task}", "todo > in-progress", f"executor of {task}", "executor finished"),
        *("in-progress > in-review", "in-review > done", f"landed {task}", "done > archived", "archived > done"),
    ]


def test_a_plugin_hears_neither_its_own_deeds_nor_what_happened_while_it_was_disabled(board, install):
    install("@sdk.hook\ndef on_task_created(ctx, task):\n    ctx.create_task(f'After {task.id}', column='done')")
    board.ok("POST", "/plugins/probe/disable")
    board.add(column="done")
    board.ok("POST", "/plugins/probe/enable")

    board.add(text="Heard", column="done")
    board.settle()

    assert [each["description"] for each in board.ok("GET", "/tasks")][1:] == ["Heard", "After FN-2"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise KeyError('gone')", "on_task_created raised KeyError in plugin.py, line 5: 'gone'."),
        ("while True: pass", "on_task_created did not end within 0.5 s."),
        ("time.sleep(1); ctx.comment(task.id, 'Too late')", "on_task_created did not end within 0.5 s."),
    ],
)
def test_a_hook_that_raises_or_hangs_marks_its_plugin_and_harms_nothing(board, install, monkeypatch, body, said):
    monkeypatch.setattr(instance, "HOOK_SECONDS", 0.5)
    install(f"import time\n@sdk.hook\ndef on_task_created(ctx, task):\n    {body}")
    install(HEARS_ALL, "other")

    task = board.add(column="done")
    board.settle()
    until(lambda: not [each for each in threading.enumerate() if each.name == "plugin"])

    assert error(board) == said and "The plugin Probe failed" in board.page("/inbox")
    assert module(board, "other").heard == [f"created {task}"] and board.timeline(task) == ["Created."]


def test_a_reload_in_the_middle_of_a_delivery_repeats_no_hook(board, install):
    install("import time\n@sdk.hook\ndef on_task_created(ctx, task):\n    ctx.emit('heard', task.id); time.sleep(0.05)")
    tasks = [board.add(column="done") for _ in range(4)]
    board.run_until(lambda: events.last_id(["plugin:probe:heard"]))

    board.ok("POST", "/plugins/probe/reload")
    board.settle()

    assert [each.text for each in events.since(0, ["plugin:probe:heard"])] == tasks


TOOLS = '''
@sdk.tool()
def bash(task, command: str, times: int = 1):
    """Pretend."""
    return {"task": task.id, "ran": command * times}

@sdk.tool(read_only=True)
def peek():
    """Look."""
    raise ValueError("blind")
'''


def test_tools_reach_agents_under_a_prefix_and_their_errors_do_not_stop_the_task(board, install):
    install(TOOLS)
    own = [call("plugin_probe_bash", command="x", times=2), call("plugin_probe_bash"), call("plugin_probe_peek")]
    script = Script([*own, bash("echo real > a.txt"), done()])

    task = board.settle(board.add(script))

    assert task["outcome"] == "landed" and "blind" in error(board)
    assert script.told("executor", 1) == '{"task": "FN-1", "ran": "xx"}'
    assert "command is required" in script.told("executor", 2) and "blind" in script.told("executor", 3)
    assert [name for name in script.asked("planner")[0].tools if "plugin" in name] == ["plugin_probe_peek"]


def test_two_plugins_cannot_have_one_tool(board, install, write):
    install('@sdk.tool()\ndef b_c():\n    """One."""', "a")
    second = write('@sdk.tool()\ndef c():\n    """Two."""', "a-b")

    assert "has the tool plugin_a_b_c too" in board.call("POST", "/api/plugins", {"source": str(second)})[1]["error"]


def test_a_node_waits_fails_its_card_and_is_retried_and_needs_its_plugin_in_that_project(board, install, tmp_path):
    code = """
    turns = [sdk.NotYet("Not ripe.", 600), ValueError("sour")]

    @sdk.node()
    def step(step):
        if turns:
            raise turns.pop(0)
        return sdk.Outcome(True, step.shell("echo $((6 * 7))").output)
    """
    install(code, files={"workflows/flow.yaml": FLOW})
    install(HEARS_ALL, "other")
    board.set(allowUnsandboxed=True)

    task = board.settle(board.add(workflowId="flow"))
    assert (task["status"], task["reason"]) == ("queued", "Not ripe.")
    assert "sour" in board.settle(task["id"], later=600)["reason"]
    assert module(board, "other").heard[-1].startswith("failed FN-1: The plugin Probe failed.")
    board.do(task["id"], "retry")
    assert board.settle(task["id"])["status"] == "done" and "42" in board.timeline(task["id"])

    stranded = board.add(workflowId="flow")
    other = configuration.add_project(str(Repo(tmp_path / "other-project").path))
    assert board.call("POST", "/api/tasks", {"description": "x", "workflowId": "flow", "projectId": other.id})[0] == 400
    board.ok("POST", f"/plugins/probe/disable?projectId={board.project.id}")
    assert "Enable the plugin" in board.settle(stranded)["reason"] and stranded in board.page("/")


def test_pausing_a_task_stops_its_node_at_once_without_blaming_the_plugin(board, install):
    code = "import time\nbegan = []\n@sdk.node()\ndef step():\n    while True: began.append(time.sleep(0.01))"
    install(code, files={"workflows/flow.yaml": FLOW})
    task = board.add(workflowId="flow")
    board.run_until(lambda: module(board).began)

    board.do(task, "pause")
    board.run_until(lambda: not [each for each in threading.enumerate() if each.name == "plugin"])

    assert board.settle(task)["status"] == "paused" and error(board) is None


def test_a_job_runs_at_its_times_for_as_long_as_its_plugin_is_enabled(board, install):
    install("@sdk.job('0 9 * * *')\ndef daily(ctx):\n    ctx.emit('rang', 'Rang.')")

    Job.update(run_at=0).where(Job.kind == "schedule").execute()
    board.settle()
    board.ok("POST", "/plugins/probe/disable")

    assert [each.actor for each in events.since(0, ["plugin:probe:rang"])] == ["plugin probe"]
    assert not Schedule.select().where(Schedule.action == "plugin-job").exists()


def test_what_a_slot_returns_as_text_stays_text_and_its_files_are_served(board, install):
    code = """
    @sdk.hook
    def task_card_badge(card):
        return card.title

    @sdk.hook
    def task_detail_tab(ctx, task):
        return ctx.render("tab.html", task=task)
    """
    install(code, files={"templates/tab.html": "<em>{{ task.title }}</em>", "static/plugin.css": "em {}"})
    task = board.add(text="<script>x</script>", column="done")

    assert '<div class="badges">&lt;script&gt;' in board.page("/")
    assert "<em>&lt;script&gt;" in (tab := board.page(f"/tasks/{task}/plugin-probe")) and "static/plugin.css" in tab
    assert board.call("GET", "/api/plugins/probe/static/plugin.css") == (200, "em {}")
    assert board.call("GET", "/api/plugins/probe/static/../plugin.py")[0] == 404


@pytest.mark.parametrize("body", ["calls.append(1 / 0)", "calls.append(1); time.sleep(0.6)"])
def test_a_slot_that_raises_or_hangs_leaves_the_page_and_other_plugins_whole(board, install, monkeypatch, body):
    monkeypatch.setattr(slots, "SECONDS", 0.3)
    install(f"import time\ncalls = []\n@sdk.hook\ndef task_card_badge():\n    {body}")
    install("@sdk.hook\ndef task_card_badge():\n    return 'Still here'", "other")
    board.add(column="done")

    assert "Still here" in board.page("/") and "Still here" in board.page("/")
    assert len(module(board).calls) <= 1 and "Its part of the board" in error(board)
    assert events.since(0, ["plugin:failed"]).count() == 1
    until(lambda: not [each for each in threading.enumerate() if each.name == "plugin"])


def test_a_route_gets_its_request_and_its_refusals_do_not_mark_the_plugin(board, install):
    code = """
    @sdk.route("PUT", "/things/<int:number>")
    def put(ctx, request, number):
        return {"number": number, "query": request.query, "task": ctx.task(request.json()["task"]).status}
    """
    install(code)
    address, task = "/api/plugins/probe/things/4", board.add(column="done")

    assert board.call("PUT", f"{address}?a=b", {"task": task})[1] == {"number": 4, "query": {"a": "b"}, "task": "done"}
    assert board.call("PUT", address, b"{")[0] == 400 and board.call("PUT", address, {"task": "FN-9"})[0] == 404
    assert board.call("GET", address)[0] == 405 and board.call("PUT", f"{address}/more")[0] == 404
    assert error(board) is None


def test_a_backend_that_fails_makes_the_memory_unavailable_and_not_the_board(board, install):
    install("@sdk.memory_backend()\ndef cloud():\n    raise OSError('offline')")
    board.set(memoryBackend="probe.cloud")

    status, refusal = board.call("GET", "/api/memory")

    assert status == 503 and "offline" in refusal["error"]
    assert board.settle(board.add(writes("a.txt"), workflowId="quick-fix"))["outcome"] == "landed"
