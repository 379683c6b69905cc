"""Sentry's integration platform. Its Request-ID is made anew for each attempt, so only the body tells a retry."""

from werkzeug.datastructures import Headers

from fusion import signatures
from fusion.signals.alerts import Alert, Payload, Provider, at, facts, items, paragraphs, required, text

MOST_FRAMES = 20


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    return signatures.is_right(headers.get("Sentry-Hook-Signature", ""), secret, body, prefix="")


def _alert(resource: str, payload: Payload) -> Alert | None:
    match resource, text(payload, "action"):
        case "issue", "created" | "unresolved" | "resolved" as action:
            issue = at(payload, "data.issue")
            body = facts(issue, issue="shortId", project="project.slug", culprit="culprit", file="metadata.filename")
            return _of_issue(required(payload, "data.issue.id"), issue, body, resolved=action == "resolved")
        case ("event_alert", "triggered") | ("error", "created"):
            path = "data.error" if resource == "error" else "data.event"
            event = at(payload, path)
            known = facts(event, culprit="culprit", release="release", environment="environment", message="message")
            body = paragraphs(known, *map(_trace, items(event, "exception.values")))
            return _of_issue(required(payload, f"{path}.issue_id"), event, body)
        case "metric_alert", "critical" | "warning" | "resolved" as action:
            return Alert(
                key=f"metric {required(payload, 'data.metric_alert.alert_rule.id', 'data.metric_alert.id')}",
                title=text(payload, "data.metric_alert.alert_rule.name", "data.description_title"),
                body=text(payload, "data.description_text"),
                severity=action,
                link=text(payload, "data.web_url"),
                resolved=action == "resolved",
            )
    return None


def _of_issue(issue_id: str, about: object, body: str, *, resolved: bool = False) -> Alert:
    link = text(about, "web_url", "permalink")
    return Alert(f"issue {issue_id}", text(about, "title"), body, text(about, "level"), link, resolved)


def _trace(exception: object) -> str:
    """The request, the user and local variables are left out: they hold other people's data."""
    frames = items(exception, "stacktrace.frames")[-MOST_FRAMES:]
    lines = (f"  {text(each, 'filename')}:{text(each, 'lineno')} {text(each, 'function')}" for each in frames)
    return "\n".join([*lines, f"{text(exception, 'type')}: {text(exception, 'value')}"])


PROVIDER = Provider("sentry", "Sentry", _is_genuine, _alert, event_header="Sentry-Hook-Resource")
