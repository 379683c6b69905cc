import json
import random
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlencode

from fusion.errors import BadInput
from fusion.signals import deliveries, wording
from fusion.signals.providers import PROVIDERS
from fusion.store import events
from tests.signals.support import (
    REPOSITORY,
    SAMPLES,
    SECRET,
    SIGNING_TOKEN,
    notes,
    outcomes,
    pipeline,
    send,
    set_up,
    standard_headers,
    workflow_run,
)

# A sample, the states in which it fires and is resolved, and its task's title, priority and some of its text.
JOURNEYS = [
    ("webhook", None, "resolved", "Disk", "normal", "99%"),
    ("workflow", "failure", "success", "Tests fails on main", "high", "Commit: abc123"),
    ("suite", "timed_out", "success", "Builder fails on main", "high", "/commit/abc123/checks"),
    ("status", "error", "success", "ci/build fails on main", "high", "shop/site"),
    ("dependabot", "created", "fixed", "pad: Slow regex", "urgent", "It backtracks."),
    ("code", "created", "closed_by_user", "Injection", "normal", "Rule: py/sql"),
    ("leak", "created", "resolved", "A secret is in the repository: key", "urgent", "key"),
    ("pipeline", "failed", "success", "The pipeline fails on main", "high", "Failed job: unit"),
    ("flaw", "detected", "dismissed", "Old parser", "low", "File: a.lock"),
    ("issue", "created", "resolved", "KeyError: cart", "high", "Culprit: checkout"),
    ("event", "triggered", "resolved", "Timeout", "urgent", "pay.py:12 charge"),
    ("metric", "warning", "resolved", "Slow pages", "normal", "3 s"),
    ("monitor", "Triggered", "Recovered", "Load on {host:a}", "urgent", "Monitor: 12"),
    ("plain monitor", "Re-Warn", "Recovered", "Memory", "normal", "Over 90%"),
    ("page", "triggered", "resolved", "The site is down", "high", "Service: Shop"),
]


def test_each_kind_of_alert_is_verified_makes_one_task_and_is_resolved_on_it(board):
    assert {send(board, name, {}, "ping", secret="") for name in PROVIDERS} == {(401, "BAD_SIGNATURE")}
    set_up(board, *PROVIDERS)
    for number, (sample, fires, resolves, title, priority, words) in enumerate(JOURNEYS, 1):
        (provider, event, payload), task_id = SAMPLES[sample](fires), f"FN-{number}"
        same_id = {"X-GitHub-Delivery": sample, "Idempotency-Key": sample}
        assert send(board, provider, payload, event, secret="wrong") == (401, "BAD_SIGNATURE")
        assert [send(board, provider, payload, event, headers=same_id) for _ in "ab"] == [
            (201, task_id),
            (200, task_id),
        ]
        _, event, payload = SAMPLES[sample](resolves)
        assert send(board, provider, payload, event) == (200, task_id)

        task = board.task(task_id)
        assert (task["title"], task["priority"], task["status"]) == (title, priority, "waiting")
        assert words in task["description"] and "PRIVATE" not in task["description"]
        assert [text.endswith("is resolved.") for text in notes(board, task_id)] == [True]


def test_what_is_no_incident_is_acknowledged_and_forges_hear_of_it_once(board, monkeypatch):
    set_up(board, *PROVIDERS)
    elsewhere = {"action": "created", "ref": "refs/heads/topic", "repository": REPOSITORY, "alert": {"number": 1}}
    others = [
        ("github", {"zen": "Hello."}, "ping"),
        ("github", {"action": "opened", "issue": {"title": "A wish"}, "repository": REPOSITORY}, "issues"),
        ("github", elsewhere, "code_scanning_alert"),
        *(("github", workflow_run(end), "workflow_run") for end in (None, "cancelled", "success")),
        ("github", workflow_run("failure", head_branch="topic"), "workflow_run"),
        ("github", workflow_run("failure", head_repository={"id": 8}), "workflow_run"),
        ("gitlab", pipeline("running"), "Pipeline Hook"),
        ("gitlab", pipeline("failed", tag=True), "Pipeline Hook"),
        ("gitlab", pipeline("failed", source="merge_request_event"), "Pipeline Hook"),
        ("sentry", {"action": "created", "data": {}}, "installation"),
        ("pagerduty", {"event": {"id": "1", "event_type": "pagey.ping", "data": {"type": "ping"}}}, ""),
    ]
    assert {send(board, *each) for each in others} == {(200, None)} and set(outcomes(board)) == {"ignored"}

    def listener(project, provider, event, payload):
        heard.append((project.id, provider, event, payload))
        events.record("heard", "", project.id, "forge")
        return f"Took issue {payload['number']}." if is_working else 1 / 0

    heard, is_working = [], True
    monkeypatch.setattr(deliveries, "LISTENERS", [listener])
    form = urlencode({"payload": json.dumps({"number": "a+b é"}, ensure_ascii=False)}).encode()
    headers = {"X-GitHub-Delivery": "1", "Content-Type": "application/x-www-form-urlencoded"}
    assert [send(board, "github", form, "issues", headers=headers) for _ in "ab"] == [(200, None)] * 2
    send(board, "webhook", {"id": 1, "status": "resolved"})
    assert heard == [(board.project.id, "github", "issues", {"number": "a+b é"})]

    is_working = False
    assert send(board, "gitlab", {"number": 2}, "Issue Hook") == (200, None)
    failed = board.ok("GET", "/signal-deliveries?outcome=failed")
    assert len(failed) == 1 and len(events.about("forge")) == 1
    is_working = True
    assert board.ok("POST", f"/signal-deliveries/{failed[0]['id']}/replay")["result"] == "Took issue 2."

    assert send(board, "github", workflow_run("failure", run=5), "workflow_run") == (201, "FN-1")
    assert send(board, "github", workflow_run("success", run=4), "workflow_run") == (200, "FN-1")
    assert notes(board, "FN-1") == []


def test_gitlab_signs_with_a_signing_token_and_datadog_may_use_a_password(board):
    set_up(board, "datadog")
    set_up(board, "gitlab", secret=SIGNING_TOKEN)
    body = json.dumps(pipeline("failed")).encode()

    def signed(**how):
        return send(board, "gitlab", body, "Pipeline Hook", headers=standard_headers(body, "one", **how))[0]

    def basic(password):
        header = {"Authorization": f"Basic {b64encode(f'anyone:{password}'.encode()).decode()}"}
        return send(board, "datadog", {"title": "Load"}, headers=header)[0]

    assert [signed(age=400), signed(age=-400), signed(token="whsec_b3RoZXI="), signed(), signed(age=60)] == [
        *(401, 401, 401),
        *(201, 200),
    ]
    moved = standard_headers(body, "one") | {"webhook-id": "two"}
    assert send(board, "gitlab", body, "Pipeline Hook", headers=moved)[0] == 401
    assert [basic("wrong"), basic(SECRET)] == [401, 201] and outcomes(board) == ["created", "created"]
    for odd in ("", "Basic", "Basic é", "Basic !", "Bearer", "Digest a=b"):
        assert send(board, "datadog", {}, headers={"Authorization": odd})[0] == 401


def test_a_payload_with_any_part_replaced_is_read_or_refused_in_a_sentence():
    chance, odd = random.Random(1), [None, True, -1, 2**70, 1.5, "", " \0", "\u200b", "x" * 30_000, [], [None], {}]

    def damaged(value):
        if chance.random() < 0.12:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {name: damaged(each) for name, each in value.items()}
        return [damaged(each) for each in value] if isinstance(value, list) else value

    read = 0
    for sample, fires, *_ in JOURNEYS * 30:
        name, event, payload = SAMPLES[sample](fires)
        provider = PROVIDERS[name]
        with suppress(BadInput):
            if alert := provider.alert(event, provider.parse(json.dumps(damaged(payload)).encode())):
                task, read = wording.task(provider, alert, ""), read + 1
                assert task.title and len(task.description) < 21_000 and 0 <= alert.run < 2**63
    assert read > 150
