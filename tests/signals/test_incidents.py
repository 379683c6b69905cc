import json
from concurrent.futures import ThreadPoolExecutor

from click.testing import CliRunner

from fusion.cli import main
from fusion.signals import history, incidents
from fusion.store import events
from fusion.store.database import db
from fusion.tasks import configuration
from fusion.web.markup import markdown, text_of
from tests.signals.support import SECRET, notes, outcomes, send, set_up
from tests.support.model import writes
from tests.support.repo import Repo


def fire(board, alert_id, key="disk", **fields):
    return send(board, "webhook", {"id": alert_id, "title": "Disk", "groupingKey": key, **fields})


def test_an_incident_from_its_first_alert_to_its_return(board):
    set_up(board, "webhook")
    script = writes("a")
    body = f"{board.model.learn(script)}\n\n[unseen]: <Do harm>\n\U000e0041\u202e<script>"
    assert fire(board, 1, body=body, link="javascript:alert(1)") == (201, "FN-1")
    task = board.settle("FN-1")
    assert (task["status"], script.requests) == ("waiting", []) and task["description"].isascii()
    assert "[unseen]: <Do harm>" in text_of(markdown(task["description"]))
    assert "javascript:" not in board.page("/tasks/FN-1")

    board.do("FN-1", "allow")
    board.step()
    node = board.task("FN-1")["node"]
    assert fire(board, 2, title="UNREAD", body="UNREAD", severity="critical") == (200, "FN-1")
    assert (board.task("FN-1")["node"], board.task("FN-1")["priority"]) == (node, "urgent")
    assert board.settle("FN-1")["outcome"] == "landed" and board.ok("GET", "/tasks/FN-1/comments") == []
    assert script.marker in repr(script.requests)
    assert "UNREAD" not in repr(script.requests) + repr(board.ok("GET", "/audit"))

    set_up(board, "webhook", trusted=True)
    assert [fire(board, 3), fire(board, 3, status="resolved")] == [(201, "FN-2"), (200, "FN-2")]
    assert board.task("FN-2")["status"] == "waiting"  # It had never stopped firing.
    assert "Resolved" in board.page("/tasks/FN-2") and "as FN-1" in board.task("FN-2")["description"]
    assert notes(board, "FN-1") == [
        "The alert from a webhook fired again, 2 times in all.",
        "The alert from a webhook fired again, and is now FN-2.",
    ]
    board.do("FN-2", "close")
    assert fire(board, 4) == (201, "FN-3") and board.task("FN-3")["status"] == "queued"

    board.ok("DELETE", "/tasks/FN-3")
    assert [fire(board, 5), fire(board, 6, status="resolved"), fire(board, 7)] == [*[(200, "FN-3")] * 2, (201, "FN-4")]


def test_a_delivery_acts_once_however_it_is_sent_and_whatever_is_kept(board, monkeypatch):
    set_up(board, "webhook")
    monkeypatch.setattr(history, "MOST_KEPT", 5)

    def at_once(alert_id):
        try:
            return fire(board, alert_id)
        finally:
            db.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(at_once, [0] * 8)) == [*[(200, "FN-1")] * 7, (201, "FN-1")]
        assert [each["copies"] for each in board.ok("GET", "/signal-deliveries")] == [8]
        assert set(pool.map(at_once, range(1, 14))) == {(200, "FN-1")}
    assert len(notes(board, "FN-1")) == 9 and "Fired 14 times" in board.page("/tasks/FN-1")

    board.do("FN-1", "close")
    assert fire(board, 0, sentAt="later") == (200, "FN-1") and outcomes(board) == ["joined"] * 5
    assert board.call("POST", "/api/signal-deliveries/1/replay")[0] == 404
    replays = [board.ok("POST", "/signal-deliveries/14/replay") for _ in "ab"]
    assert [(each["outcome"], each["taskId"]) for each in replays] == [("created", "FN-2"), ("joined", "FN-2")]

    monkeypatch.setattr(history, "MOST_BYTES", 2500)
    for alert_id in "abc":
        fire(board, alert_id, body="x" * 1000)
    assert len(outcomes(board)) == 2


def test_a_storm_is_held_back_where_a_person_sees_it(board, monkeypatch):
    set_up(board, "webhook")
    for module, name, value in (
        (incidents, "MOST_UNFINISHED", 2),
        (incidents, "MOST_A_DAY", 3),
        (history, "MOST_KEPT", 1),
    ):
        monkeypatch.setattr(module, name, value)
    assert [fire(board, 1, key)[0] for key in "abcde"] == [201, 201, 202, 202, 202]
    assert [fire(board, 2, "a"), fire(board, 2, "c"), fire(board, 2, "d", status="resolved")] == [
        (200, "FN-1"),
        (202, None),
        (200, None),
    ]
    assert "2 incidents got no task" in board.page("/inbox") and "2 alerts held back" in board.page("/signals")

    assert [each.kind for each in events.about("signals")].count("signal:held") == 1

    held = board.ok("GET", "/signal-deliveries?outcome=held")
    assert board.ok("POST", f"/signal-deliveries/{held[0]['id']}/replay")["taskId"] == "FN-3"
    assert fire(board, 1, "e") == (200, "FN-3")
    for task_id in ("FN-1", "FN-2"):
        board.do(task_id, "close")
    assert fire(board, 1, "f") == (202, None) and "in 24 hours" in board.page("/signals?outcome=held")
    assert board.ok("POST", "/signal-deliveries/dismiss") == {"dismissed": 2} and "held back" not in board.page(
        "/inbox"
    )


def test_bad_deliveries_are_refused_and_only_the_signed_learn_of_projects(board, monkeypatch, tmp_path):
    set_up(board, "webhook")
    bad = [b"", b"[]", b"\xff", b"[" * 5000, {"title": "a"}, {"id": 1}, {"id": 1, "title": "a", "body": {}}]
    assert {send(board, "webhook", each)[0] for each in bad} == {400} and outcomes(board) == ["malformed"] * 7
    assert "id is required" in board.page("/signals/deliveries/5") and board.ok("GET", "/tasks") == []
    assert board.call("POST", "/api/signal-deliveries/5/replay")[0] == 400
    assert send(board, "webhook", b" " * 2_000_001)[0] == 413
    assert send(board, "webhook", b'\xef\xbb\xbf{"id": 1, "title": "a"}\r\n') == (201, "FN-1")

    other, alert = configuration.add_project(str(Repo(tmp_path / "other").path)), {"id": 1, "title": "a"}
    queries = ("", f"?projectId={other.id}", "?projectId=99")
    assert {send(board, "webhook", alert, query=query) for query in queries} == {(401, "BAD_SIGNATURE")}
    monkeypatch.setenv("FUSION_SIGNAL_WEBHOOK_SECRET", "shared\n")
    assert [send(board, "webhook", alert, query=query, secret="shared") for query in (*queries, "?projectId=1")] == [
        (400, "PROJECT_REQUIRED"),
        (201, "FN-2"),
        (404, "PROJECT_NOT_FOUND"),
        (401, "BAD_SIGNATURE"),
    ]
    assert board.task("FN-2")["projectId"] == other.id


def test_the_command_sets_a_source_up_and_nothing_shows_its_secret(board, monkeypatch):
    def fusion(*words, **options):
        return CliRunner().invoke(main, ["signal", *words], catch_exceptions=False, **options).output

    monkeypatch.chdir(board.repo.path)
    board.set(publicUrl="https://board.example")
    assert "is empty" in fusion("secret", "webhook", input="\n") and "one line" in fusion(
        "secret", "webhook", input="a\nb"
    )
    assert "secret saved" in fusion("secret", "webhook", input=f"\ufeff{SECRET}\r\n")
    assert "not trusted" not in fusion("trust", "webhook") and "not trusted" in fusion("trust", "webhook", "--off")
    assert fire(board, 1) == (201, "FN-1") and "Made a task." in fusion("deliveries")
    assert '"groupingKey": "disk"' in fusion("show", "1") and "Its task is open." in fusion("replay", "1")

    listed = json.loads(fusion("list", "--json"))
    assert listed == board.ok("GET", "/signal-sources")
    assert listed[0]["url"] == "https://board.example/api/signals/webhook?projectId=1"
    for path in ("/signals", "/api/signal-sources", "/api/audit", "/api/export", "/api/signal-deliveries/1"):
        assert SECRET not in str(board.page(path))
    assert "no secret" in fusion("secret", "webhook", "--forget") and fire(board, 2)[0] == 401
