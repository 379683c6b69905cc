import json

from click.testing import CliRunner

from fusion.cli import main
from fusion.engine import schedules
from fusion.engine.jobs import Job
from fusion.routines import authoring, runs, task_step
from fusion.routines.models import Trigger
from fusion.store import settings
from fusion.store.database import transaction
from tests.routines.support import Handle, command, each_step, task
from tests.support import TOKEN

WEBHOOK = {"type": "webhook"}


def test_a_signed_delivery_acts_once_and_its_payload_stays_data_that_waits_for_a_person(board, monkeypatch):
    routine = Handle(board, command('cat; wc -c < "$FUSION_PAYLOAD"; ls'), task("Look into it"), trigger=WEBHOOK)
    secret, body = routine.created["trigger"]["secret"], b"$(touch run) <b>\xff\0\n"
    refusals = [routine.deliver("wrong", body), board.call("POST", "/api/routines/9/webhook", body, {})]
    assert [status for status, _ in refusals] == [401, 401] and routine.deliver(secret, b"x" * 2_000_001)[0] == 413

    first = routine.deliver(secret, body, X_Webhook_Delivery="one")
    again = routine.deliver(secret, body, "X-Hub-Signature-256", X_GitHub_Delivery="one")
    assert (first[0], again[0]) == (201, 200) and first[1]["runId"] == again[1]["runId"] == 1
    assert each_step(routine.settled(1), "output")[0] == f"$(touch run) <b>�\n{len(body)}\nREADME.md\n"
    filed = board.task("FN-1")
    assert filed["status"] == "waiting" and "a payload sent to the routine" in filed["reason"]
    assert "$(touch run)" in filed["description"] and "run) <b>" not in board.page(f"{routine.path}/runs/1")
    places = ("/api/routines", "/api/audit", "/api/export", routine.path, f"{routine.path}/edit")
    assert not [place for place in places if secret in str(board.call("GET", place)[1])]

    changed = routine.change(trigger={**WEBHOOK, "secret": "mine"}, trusted=True, steps=[task("Go")], enabled=False)
    assert changed["trigger"] == routine.change(trigger=WEBHOOK)["trigger"] == WEBHOOK
    assert [routine.deliver(each, b"{}")[0] for each in (secret, "mine")] == [401, 409]
    routine.change(enabled=True)
    monkeypatch.setitem(runs.MOST_WAITING, Trigger.WEBHOOK, 1)
    assert [routine.deliver("mine", b"{}", Idempotency_Key=key)[0] for key in "abc"] == [201, 201, 429]
    board.step()
    assert board.task("FN-2")["status"] == "queued"
    board.ok("DELETE", routine.path)
    assert routine.deliver("mine", b"{}")[0] == 401
    board.ok("POST", f"{routine.path}/restore")
    assert routine.deliver("mine", b"{}", Idempotency_Key="c")[0] == 201
    assert routine.statuses() == ["succeeded", "succeeded", "cancelled", "queued"]


def test_a_webhook_s_task_waits_even_without_a_body_and_tasks_do_not_pile_up(board, monkeypatch):
    routine = Handle(board, task("Look"), trigger={**WEBHOOK, "secret": "mine"})
    monkeypatch.setattr(task_step, "MOST_UNFINISHED", 2)
    for body in (b"", "seen\U000e0041\u200b".encode(), b"{}"):
        run = routine.settled(routine.deliver("mine", body)[1]["runId"])
    bare, carrying = board.ok("GET", "/tasks")
    assert {bare["status"], carrying["status"]} == {"waiting"} and "2 unfinished tasks" in run["reason"]
    assert (bare["description"] + carrying["description"]).isascii()

    def next_night():
        with transaction():
            runs.start(authoring.find(routine.id), Trigger.CRON)
        board.run_until(lambda: routine.statuses()[-1] == "succeeded")
        return routine.run(len(routine.statuses()))["steps"][0]["output"]

    board.do("FN-1", "close")
    assert next_night() == "Filed nothing, since FN-2 is unfinished."
    routine.change(steps=[task("Look", pileUp=True)])
    assert next_night() == "Filed FN-3: Look"


def test_the_schedules_of_memory_insights_and_backups_are_rows_of_the_one_scheduler_and_are_listed(board):
    assert "Memory: Dreams" in board.page("/routines") and "At 04:00" not in board.page("/routines")
    board.set(**dict.fromkeys(settings.SCHEDULES, "0 4 * * *"))

    listed = {each["setting"] for each in board.ok("GET", "/routines/built-in")}
    assert {"backupSchedule", "insightsSchedule", "memoryCompactSchedule"} < listed <= schedules.ACTIONS.keys()
    assert {each.action for each in schedules.Schedule.select()} == listed
    assert board.page("/routines").count("At 04:00") == len(listed)


def test_bad_input_is_named_and_changes_nothing_and_a_schedule_follows_its_routine(board):
    routine = Handle(board, task("Tidy"), trigger={"type": "cron", "cron": "0  9 * * MON", "timezone": " asia/tokyo"})
    before = routine.now()
    for change, words in [
        ({"name": " "}, "name"),
        ({"steps": []}, "at least 1"),
        ({"steps": [task("a")] * 21}, "at most 20"),
        ({"steps": ["command"]}, "steps.0"),
        ({"steps": [{"type": ["x"]}]}, "command, prompt and task"),
        ({"steps": [task("a"), {"type": "command"}]}, "steps.1.command is required"),
        ({"steps": [command("a", timeout=0)]}, "steps.0.timeout"),
        ({"trigger": {"type": "hourly"}}, "'cron', 'webhook', 'manual'"),
        ({"name": "New", "enabled": False, "trigger": {"type": "cron", "cron": "61 * * * *"}}, "Bad minute"),
        ({"trigger": {"type": "cron", "cron": "@daily", "timezone": "Mars"}}, "no time zone Mars"),
    ]:
        status, reply = board.call("PATCH", f"/api{routine.path}", change)
        assert status == 400 and words in reply["error"], reply
    assert routine.now() == before and before["inWords"] == "At 09:00 on Monday"
    assert before["nextRunAt"] == board.ok("GET", "/routines/times?cron=0 9 * * 1&timezone=Asia/Tokyo")["next"][0]

    assert routine.change(enabled=False)["nextRunAt"] is None and Job.select().count() == 0
    routine.change(enabled=True)
    board.set(enginePaused=True)
    for _ in range(3):
        board.settle(later=7 * 24 * 3600 * 3)
    skipped, waiting = board.ok("GET", f"{routine.path}/runs")
    assert (waiting["scheduledFor"], waiting["status"], skipped["times"]) == (before["nextRunAt"], "queued", 2)


def test_the_form_works_as_plain_html_and_the_command_line_does_the_same(board, repo, tmp_path):
    def send(do, **more):
        first = {"step-1-type": "task", "step-1-description": "A\r\nB"}
        second = {"step-2-type": "command", "step-2-command": "make", "step-2-network": ["false", "true"]}
        data = {"name": "Form", "type": "webhook", **first, **second, "do": do, **more}
        return board.client.post("/routines/new", data=data, headers={"Authorization": f"Bearer {TOKEN}"})

    def fusion(*words, status=0):
        result = CliRunner().invoke(main, ["routine", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    moved, refused = send("up 2").text, send("save", type="cron", cron="soon")
    assert moved.index("make</textarea>") < moved.index("B</textarea>")
    assert refused.status_code == 400 and "five parts" in refused.text and "make</textarea>" in refused.text
    assert "Copy its secret" in send("save").text
    saved = fusion("show", 1, "--json")
    assert saved["steps"][0]["description"] == "A\nB" and saved["steps"][1]["network"] and saved["overlap"] == "queue"

    file = tmp_path / "routine.json"
    file.write_text(json.dumps({"name": "File", "steps": [command("true")]}, indent=1), "utf-8-sig", newline="\r\n")
    assert "Next: " in fusion("add", "--file", file, "--cron", "@daily", "--project", repo.path)
    edited = fusion("edit", 2, "--timezone", "UTC", "--step", "command:echo a:b", "--json")
    assert edited["trigger"] == {"type": "cron", "cron": "@daily", "timezone": "UTC"}
    assert "only one of" in fusion("edit", 2, "--webhook", "--manual", status=1)
    fusion("trigger", 2)
    board.settle()
    assert "\na:b\n" in fusion("output", 2) and "succeeded" in fusion("runs", 2)
    fusion("disable", 2)
    assert [line.split()[0] for line in fusion("list").splitlines()] == ["1", "2", "Housekeeping:"]
    file.write_text(json.dumps(edited))
    assert fusion("add", "Copy", "--file", file, "--json")["steps"] == edited["steps"]
    assert "not shown again" in fusion("secret", 1) and "no secret" in fusion("secret", 2, status=1)
