"""Senders, each of which signs as its provider's documentation says."""

import hmac
import json
import time
import uuid
from base64 import b64decode, b64encode

SECRET = "correct horse"
SIGNING_TOKEN = "whsec_" + b64encode(bytes(range(32))).decode()
REPOSITORY = {
    "id": 7,
    "full_name": "shop/site",
    "default_branch": "main",
    "html_url": "https://forge.example/shop/site",
}


def mac(body, secret=SECRET):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def standard_headers(body, message_id, age=0, token=SIGNING_TOKEN):
    sent_at = int(time.time()) - age
    digest = hmac.digest(b64decode(token[6:]), f"{message_id}.{sent_at}.".encode() + body, "sha256")
    signature = f"v1,b2xk v1,{b64encode(digest).decode()}"
    return {"webhook-id": message_id, "webhook-timestamp": str(sent_at), "webhook-signature": signature}


def headers_of(provider, body, event="", secret=SECRET):
    fresh = uuid.uuid4().hex
    return {
        "webhook": {"X-Webhook-Signature": f"sha256={mac(body, secret)}"},
        "github": {
            "X-Hub-Signature-256": f"sha256={mac(body, secret)}",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": fresh,
        },
        "gitlab": {"X-Gitlab-Token": secret, "X-Gitlab-Event": event, "Idempotency-Key": fresh},
        "sentry": {"Sentry-Hook-Signature": mac(body, secret), "Sentry-Hook-Resource": event, "Request-ID": fresh},
        "datadog": {"Authorization": f"Bearer {secret}"},
        "pagerduty": {"X-PagerDuty-Signature": f"v1={mac(body, 'the old one')},v1={mac(body, secret)}"},
    }[provider]


def send(board, provider, payload, event="", *, secret=SECRET, query="", headers=None):
    """The status, and the task's id or the error's code."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    sent = headers_of(provider, body, event, secret) | (headers or {})
    response = board.app.test_client().post(f"/api/signals/{provider}{query}", data=body, headers=sent)
    return response.status_code, response.json.get("code") or response.json["taskId"]


def set_up(board, *providers, **changes):
    for provider in providers:
        board.ok("PUT", f"/signal-sources/{provider}", {"secret": SECRET, **changes})


def outcomes(board):
    return [each["outcome"] for each in board.ok("GET", "/signal-deliveries")]


def notes(board, task_id):
    return [text for text in board.timeline(task_id) if text.startswith("The alert")]


def workflow_run(conclusion, run=1, **changes):
    found = {"id": run, "workflow_id": 3, "name": "Tests", "head_branch": "main", "event": "push", "head_sha": "abc123"}
    found |= {"conclusion": conclusion, "head_repository": {"id": 7}, "html_url": "https://forge.example/run"}
    return {"action": "completed", "repository": REPOSITORY, "workflow_run": found | changes}


def pipeline(status, **changes):
    builds = [{"name": "unit", "status": "failed"}, {"name": "optional", "status": "failed", "allow_failure": True}]
    attributes = {"id": 31, "ref": "main", "tag": False, "status": status, "source": "push", **changes}
    return {"object_attributes": attributes, "project": {"id": 4, "default_branch": "main"}, "builds": builds}


_SUITE = {"head_branch": "main", "head_sha": "abc123", "app": {"id": 5, "name": "Builder", "slug": "builder"}}
_STATUS = {"sha": "abc123", "context": "ci/build", "branches": [{"name": "main", "commit": {"sha": "abc123"}}]}
_ADVISORY = {"summary": "Slow regex", "severity": "critical", "description": "It backtracks."}
_FLAW = {"url": "https://forge.example/v/1", "title": "Old parser", "severity": "low", "location": {"file": "a.lock"}}
_ISSUE = {"id": "88", "title": "KeyError: cart", "level": "error", "culprit": "checkout"}
_FRAME = {"filename": "pay.py", "lineno": 12, "function": "charge", "vars": {"card": "PRIVATE"}}
_EVENT = {"issue_id": "89", "title": "Timeout", "level": "fatal", "user": {"email": "PRIVATE"}}
_EVENT["exception"] = {"values": [{"type": "Timeout", "value": "5 s", "stacktrace": {"frames": [_FRAME]}}]}
_METRIC = {"metric_alert": {"id": "4", "alert_rule": {"id": "7", "name": "Slow pages"}}, "description_text": "3 s"}
_MONITOR = {
    "title": "[P1] [Triggered on {host:a}] Load",
    "alert_id": "12",
    "alert_scope": "host:a",
    "alert_priority": "P1",
}
_PAGE = {"id": "Q1", "title": "The site is down", "urgency": "high", "priority": None, "service": {"summary": "Shop"}}


def _github(event, **fields):
    return "github", event, {"repository": REPOSITORY, **fields}


def _security(event, **alert):
    return lambda action: _github(f"{event}_alert", action=action, alert={"number": 2, **alert})


def _sentry(resource, **data):
    return lambda action: ("sentry", resource, {"action": action, "data": data})


# Each gives the provider, the event and the payload for a state.
SAMPLES = {
    "webhook": lambda state: ("webhook", "", {"id": 1, "title": "Disk", "body": "99%", "status": state}),
    "workflow": lambda state: ("github", "workflow_run", workflow_run(state)),
    "suite": lambda state: _github("check_suite", check_suite={**_SUITE, "conclusion": state}),
    "status": lambda state: _github("status", **_STATUS, state=state),
    "dependabot": _security("dependabot", security_advisory=_ADVISORY, dependency={"package": {"name": "pad"}}),
    "code": _security("code_scanning", rule={"description": "Injection", "severity": "warning", "id": "py/sql"}),
    "leak": _security("secret_scanning", secret_type="key", secret="PRIVATE"),
    "pipeline": lambda state: ("gitlab", "Pipeline Hook", pipeline(state)),
    "flaw": lambda state: ("gitlab", "Vulnerability Hook", {"object_attributes": {**_FLAW, "state": state}}),
    "issue": _sentry("issue", issue=_ISSUE),
    "event": lambda state: _sentry("issue" if state == "resolved" else "event_alert", event=_EVENT, issue={"id": 89})(
        state
    ),
    "metric": _sentry("metric_alert", **_METRIC),
    "monitor": lambda state: ("datadog", "", {**_MONITOR, "alert_transition": state}),
    "plain monitor": lambda state: ("datadog", "", {"id": "5", "title": f"[{state}] Memory", "body": "Over 90%"}),
    "page": lambda state: ("pagerduty", "", {"event": {"id": state, "event_type": f"incident.{state}", "data": _PAGE}}),
}
