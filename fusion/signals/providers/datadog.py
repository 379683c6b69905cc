"""Datadog signs nothing, and its user writes the headers and the payload. So the secret comes as a password."""

import re

from werkzeug.datastructures import Authorization, Headers

from fusion import signatures
from fusion.signals.alerts import Alert, Payload, Provider, facts, paragraphs, required, text

PAYLOAD = {
    "id": "$ID",
    "date": "$DATE",
    "title": "$EVENT_TITLE",
    "body": "$TEXT_ONLY_MSG",
    "link": "$LINK",
    "alert_id": "$ALERT_ID",
    "alert_scope": "$ALERT_SCOPE",
    "alert_transition": "$ALERT_TRANSITION",
    "alert_priority": "$ALERT_PRIORITY",
    "alert_type": "$ALERT_TYPE",
}

_STATE = re.compile(r"(?:\[P\d\] )?\[((?:Re-)?(?:Triggered|Recovered|Warn|No Data|Renotify))(?: on ([^\]]*))?\] ", re.I)


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    given = headers.get("Authorization", "")
    scheme, _, token = given.partition(" ")
    if scheme.lower() == "bearer":
        return signatures.same(token.strip(), secret)
    basic = Authorization.from_header(given) if given.isascii() else None
    return basic is not None and signatures.same(basic.password or "", secret)


def _alert(event: str, payload: Payload) -> Alert:
    """In Datadog's default payload, only the title tells the monitor, its state and its scope."""
    title, state, scope = required(payload, "title"), "", ""
    if marked := _STATE.match(title):
        title, state, scope = title[marked.end() :], marked[1], marked[2] or ""
    priority = text(payload, "alert_priority")
    return Alert(
        key=f"{text(payload, 'alert_id') or title} {text(payload, 'alert_scope') or scope}",
        title=f"{title} on {scope}" if scope else title,
        body=paragraphs(text(payload, "body"), facts(payload, monitor="alert_id", scope="alert_scope")),
        severity=priority if re.fullmatch(r"P\d", priority) else text(payload, "alert_type"),
        link=text(payload, "link"),
        resolved="recovered" in (text(payload, "alert_transition") or state).lower(),
    )


PROVIDER = Provider("datadog", "Datadog", _is_genuine, _alert, action_field="alert_transition")
