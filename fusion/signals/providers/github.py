"""GitHub: failed CI on the default branch, and security alerts."""

from urllib.parse import unquote_to_bytes

from werkzeug.datastructures import Headers

from fusion import signatures
from fusion.signals.alerts import (
    Alert,
    Payload,
    Provider,
    facts,
    items,
    json_object,
    number,
    paragraphs,
    required,
    text,
)

_FAILED = ("failure", "error", "timed_out", "startup_failure")
_FIRES = ("created", "reopened", "reopened_by_user", "auto_reopened", "reintroduced", "appeared_in_branch")
_RESOLVES = ("fixed", "resolved", "dismissed", "auto_dismissed", "closed_by_user")


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    return signatures.is_right(headers.get("X-Hub-Signature-256", ""), secret, body)


def _parse(body: bytes) -> Payload:
    """GitHub's default content type is a form, with the JSON in its one field."""
    if body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    return json_object(body)


def _alert(event: str, payload: Payload) -> Alert | None:
    if event in _SECURITY:
        return _security(event, payload)
    branch = text(payload, "repository.default_branch")
    return _CI[event](payload, branch) if event in _CI and branch else None


def _workflow_run(payload: Payload, branch: str) -> Alert | None:
    run = payload.get("workflow_run")
    # A fork's branch can have the same name as the default one.
    is_own = text(run, "head_repository.id") in ("", text(payload, "repository.id"))
    if text(run, "head_branch") != branch or text(run, "event").startswith("pull_request") or not is_own:
        return None
    body = facts(run, workflow="path", commit="head_sha", message="head_commit.message")
    return _ci(payload, run, text(run, "workflow_id", "name"), text(run, "name"), body, text(run, "html_url"))


def _check_suite(payload: Payload, branch: str) -> Alert | None:
    """Actions has check suites too, but tells more in `workflow_run`."""
    suite = payload.get("check_suite")
    if text(suite, "head_branch") != branch or text(suite, "app.slug") == "github-actions":
        return None
    body = facts(suite, commit="head_sha", message="head_commit.message")
    link = f"{text(payload, 'repository.html_url')}/commit/{text(suite, 'head_sha')}/checks"
    return _ci(payload, suite, f"app {text(suite, 'app.id')}", text(suite, "app.name"), body, link)


def _status(payload: Payload, branch: str) -> Alert | None:
    tips = [(text(each, "name"), text(each, "commit.sha")) for each in items(payload, "branches")]
    if (branch, text(payload, "sha")) not in tips:
        return None
    name, body = text(payload, "context"), facts(payload, commit="sha", result="description")
    return _ci(payload, payload, f"status {name}", name, body, text(payload, "target_url"))


def _ci(payload: Payload, run: object, job: str, name: str, body: str, link: str) -> Alert | None:
    if (ending := text(run, "conclusion", "state")) not in (*_FAILED, "success"):
        return None
    return Alert(
        key=f"ci {text(payload, 'repository.id', 'repository.full_name')} {job}",
        title=f"{name or 'CI'} fails on {text(payload, 'repository.default_branch')}",
        body=paragraphs(facts(payload, repository="repository.full_name"), body),
        severity="high",
        link=link,
        resolved=ending == "success",
        run=number(run, "id"),
    )


def _security(event: str, payload: Payload) -> Alert | None:
    if (action := text(payload, "action")) not in (*_FIRES, *_RESOLVES):
        return None
    # Code scanning also reports on other branches. What a person does there names no branch.
    if text(payload, "ref") not in ("", f"refs/heads/{text(payload, 'repository.default_branch')}"):
        return None
    key = f"{event} {text(payload, 'repository.id', 'repository.full_name')} {required(payload, 'alert.number')}"
    title, body, severity = _SECURITY[event](payload["alert"])
    return Alert(key, title, body, severity, text(payload, "alert.html_url"), resolved=action in _RESOLVES)


def _dependabot(alert: Payload) -> tuple[str, str, str]:
    known = facts(
        alert,
        advisory="security_advisory.ghsa_id",
        manifest="dependency.manifest_path",
        affected_versions="security_vulnerability.vulnerable_version_range",
        fixed_in="security_vulnerability.first_patched_version.identifier",
    )
    title = f"{text(alert, 'dependency.package.name')}: {text(alert, 'security_advisory.summary')}"
    body = paragraphs(known, text(alert, "security_advisory.description"))
    return title, body, text(alert, "security_advisory.severity")


def _code_scanning(alert: Payload) -> tuple[str, str, str]:
    found = facts(
        alert.get("most_recent_instance"), file="location.path", line="location.start_line", finding="message.text"
    )
    body = paragraphs(facts(alert, tool="tool.name", rule="rule.id"), found, text(alert, "rule.full_description"))
    return text(alert, "rule.description"), body, text(alert, "rule.security_severity_level", "rule.severity")


def _secret_scanning(alert: Payload) -> tuple[str, str, str]:
    kind = text(alert, "secret_type_display_name", "secret_type")
    return f"A secret is in the repository: {kind}", facts(alert, validity="validity"), "critical"


_CI = {"workflow_run": _workflow_run, "check_suite": _check_suite, "status": _status}
_SECURITY = {
    "dependabot_alert": _dependabot,
    "code_scanning_alert": _code_scanning,
    "secret_scanning_alert": _secret_scanning,
}

PROVIDER = Provider(
    "github",
    "GitHub",
    _is_genuine,
    _alert,
    lambda headers, payload: headers.get("X-GitHub-Delivery", ""),
    event_header="X-GitHub-Event",
    parse=_parse,
    is_forge=True,
)
