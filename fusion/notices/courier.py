"""A program that hands one message to Apprise: an order as JSON on standard input, and a report on standard output.

Apprise takes 40 MB, sleeps for as long as a service tells it to, logs addresses, and reports only yes or no. In a
process of its own the memory comes back, it can be killed, its log goes nowhere, and its connections can be watched.
"""

import json
import signal
import smtplib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat
from apprise.conversion import text_to_markdown
from apprise.plugins import url_to_dict
from requests.adapters import HTTPAdapter

# They run programs, or use files, devices or sockets, on this machine.
LOCAL_SCHEMES = {"blink1", "cups", "cupss", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog"}
LOCAL_SCHEMES |= {"syslog", "vapid", "windows"}
FILE_OPTIONS = ("template", "keyfile", "subfile", "pgp_key", "pgp_privkey")

# Apprise passes plain text on to these as it is, and they read it as Markdown.
_READ_MARKDOWN = {"Discord", "Fluxer", "Guilded", "Mattermost", "Zulip"}
_NO_PREVIEWS = 1 << 2  # Discord's flag SUPPRESS_EMBEDS.

Report = dict[str, Any]


def carry(address: str, message: dict[str, str] | None) -> Report:
    """Without a message, it only checks the address."""
    options = url_to_dict(address) or {}  # type: ignore[no-untyped-call]
    if address.partition(":")[0].lower() in LOCAL_SCHEMES or any(map(options.get, FILE_OPTIONS)):
        return {"local": True}
    options.pop("format", None)  # Or the text might be taken for markup.
    options |= {"retry": 0, "optional": False, "emojis": False}
    asset = AppriseAsset(app_id="Fusion", app_desc="Fusion", image_url_mask="", image_url_logo="", service_timeout=0)
    if not (service := Apprise.instantiate(options, asset)):
        return {}
    report: Report = {"service": str(service.service_name)}
    if message:
        with _watching(report):
            report["sent"] = _send(service, **message)
    return report


def _send(service: Any, title: str, body: str, link: str) -> bool:
    name = str(service.service_name)
    if name in _READ_MARKDOWN and service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.TEXT:
        title, body = text_to_markdown(title), text_to_markdown(body)  # type: ignore[no-untyped-call]
    if name == "Discord":
        service.parse, service.flags = False, (service.flags or 0) | _NO_PREVIEWS
    if name == "ntfy" and link:
        service.click = service.click or link
    return bool(Apprise(service).notify(f"{body}\n{link}".strip(), title, body_format=NotifyFormat.TEXT))


@contextmanager
def _watching(report: Report) -> Iterator[None]:
    """Notes what the other side said. A failure is not overwritten by a later success, such as a logout."""
    request, reply = HTTPAdapter.send, smtplib.SMTP.getreply

    def over_http(*arguments: Any, **named: Any) -> requests.Response:
        try:
            response = request(*arguments, **named)
        except requests.RequestException as error:
            report["silent" if isinstance(error, requests.ReadTimeout) else "unreachable"] = True
            raise
        if not response.ok or report.get("http", 0) < 400:
            report.update(http=response.status_code, retryAfter=response.headers.get("Retry-After"))
        if response.status_code == 429:  # Some plugins would sleep, and then ask again.
            raise requests.RequestException
        return response

    def over_smtp(connection: smtplib.SMTP) -> tuple[int, bytes]:
        code, text = reply(connection)
        if code >= 400:
            report.setdefault("smtp", code)
        return code, text

    with patch.object(HTTPAdapter, "send", over_http), patch.object(smtplib.SMTP, "getreply", over_smtp):
        yield


if __name__ == "__main__":
    signal.alarm(int(sys.argv[1]))  # It ends this process even if the server has died.
    json.dump(carry(**json.load(sys.stdin)), sys.stdout)
