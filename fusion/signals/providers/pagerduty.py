"""PagerDuty's v3 webhooks."""

from werkzeug.datastructures import Headers

from fusion import signatures
from fusion.signals.alerts import Alert, Payload, Provider, at, facts, required, text

_FIRES = ("incident.triggered", "incident.reopened", "incident.escalated", "incident.priority_updated")


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    """While a secret is being replaced, there is a signature for each."""
    given = headers.get("X-PagerDuty-Signature", "").split(",")
    wanted = signatures.sign(secret, body, "v1=")
    return any(signatures.same(each.strip(), wanted) for each in given)


def _alert(event: str, payload: Payload) -> Alert | None:
    kind, incident = required(payload, "event.event_type"), at(payload, "event.data")
    if kind not in (*_FIRES, "incident.resolved"):
        return None
    return Alert(
        key=required(payload, "event.data.id"),
        title=text(incident, "title"),
        body=facts(incident, incident="number", service="service.summary", urgency="urgency"),
        severity=text(incident, "priority.summary", "urgency"),
        link=text(incident, "html_url"),
        resolved=kind == "incident.resolved" or text(incident, "status") == "resolved",
    )


PROVIDER = Provider(
    "pagerduty",
    "PagerDuty",
    _is_genuine,
    _alert,
    lambda headers, payload: text(payload, "event.id"),
    action_field="event.event_type",
)
