"""GitLab: failed pipelines on the default branch, and vulnerabilities."""

import hmac
import time
from base64 import b64decode, b64encode

from werkzeug.datastructures import Headers

from fusion import signatures
from fusion.signals.alerts import Alert, Payload, Provider, at, facts, items, number, paragraphs, required, text

LEEWAY = 300


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    """The secret is either a signing token or a plain one. While a hook moves between them it sends both."""
    return _is_signed(headers, body, secret) or signatures.same(headers.get("X-Gitlab-Token", ""), secret)


def _is_signed(headers: Headers, body: bytes, secret: str) -> bool:
    """As Standard Webhooks has it."""
    sent_at = headers.get("webhook-timestamp", "")
    try:
        key = b64decode(secret.removeprefix("whsec_"), validate=True)
        is_recent = abs(int(sent_at) - int(time.time())) <= LEEWAY
    except ValueError:
        return False
    digest = hmac.digest(key, f"{headers.get('webhook-id', '')}.{sent_at}.".encode() + body, "sha256")
    wanted, given = f"v1,{b64encode(digest).decode()}", headers.get("webhook-signature", "").split()
    return bool(key) and is_recent and any(signatures.same(each, wanted) for each in given)


def _delivery_id(headers: Headers, payload: Payload) -> str:
    """Not X-Gitlab-Event-UUID, which a hook shares with those that it sets off."""
    return headers.get("webhook-id") or headers.get("Idempotency-Key", "")


def _alert(event: str, payload: Payload) -> Alert | None:
    read = {"Pipeline Hook": _pipeline, "Vulnerability Hook": _vulnerability}.get(event)
    return read(payload) if read else None


def _pipeline(payload: Payload) -> Alert | None:
    pipeline, branch = payload.get("object_attributes"), text(payload, "project.default_branch")
    status, source = text(pipeline, "status"), text(pipeline, "source")
    # A child pipeline's result shows in its parent's. That of a merge request has its source branch as `ref`.
    is_other = at(pipeline, "tag") or source in (
        "parent_pipeline",
        "merge_request_event",
        "external_pull_request_event",
    )
    if is_other or not branch or text(pipeline, "ref") != branch or status not in ("failed", "success"):
        return None
    jobs = (job for job in items(payload, "builds") if text(job, "status") == "failed" and not at(job, "allow_failure"))
    known = facts(payload, project="project.path_with_namespace", commit="commit.id", message="commit.message")
    is_scheduled = source == "schedule"  # It runs other jobs, so a push that passes says nothing about it.
    return Alert(
        key=f"ci {text(payload, 'project.id')} {is_scheduled}",
        title=f"The {'scheduled ' * is_scheduled}pipeline fails on {branch}",
        body=paragraphs(known, *(facts(job, failed_job="name", reason="failure_reason") for job in jobs)),
        severity="high",
        link=text(pipeline, "url") or f"{text(payload, 'project.web_url')}/-/pipelines/{text(pipeline, 'id')}",
        resolved=status == "success",
        run=number(pipeline, "id"),
    )


def _vulnerability(payload: Payload) -> Alert:
    url, found = required(payload, "object_attributes.url"), payload["object_attributes"]
    where = facts(found.get("location"), file="file", line="start_line", package="dependency.package.name")
    return Alert(
        key=url,
        title=text(found, "title"),
        body=paragraphs(where, "\n".join(text(each, "name") for each in items(found, "identifiers"))),
        severity=text(found, "severity"),
        link=url,
        resolved=text(found, "state") in ("resolved", "dismissed"),
    )


PROVIDER = Provider(
    "gitlab",
    "GitLab",
    _is_genuine,
    _alert,
    _delivery_id,
    event_header="X-Gitlab-Event",
    action_field="object_attributes.action",
    is_forge=True,
)
