"""Sending a message to a service that Apprise knows, by way of the courier."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from fusion.errors import BadInput
from fusion.notices import refusals
from fusion.notices.refusals import Refused, Unavailable
from fusion.notices.wording import Message, inert

TIMEOUT = 30

_COURIER = Path(__file__).with_name("courier.py")
_LOCAL = "That address would run a program or use a file or device on this machine, which notices may not."
_UNKNOWN = (
    "Apprise does not know that address. Give one such as ntfys://TOPIC, or the webhook URL from Slack or Discord. "
    "For a URL of your own, add a webhook."
)


def identify(address: str) -> str:
    """The service's name. Nothing is sent."""
    report = _carry(address, None)
    if "service" not in report:
        raise BadInput(_LOCAL if report.get("local") else _UNKNOWN, "BAD_ADDRESS")
    return str(report["service"])


def send(address: str, message: Message) -> None:
    match _carry(address, {"title": inert(message.title), "body": inert(message.body), "link": message.link}):
        case {"sent": True}:
            return
        case {"silent": True}:
            raise refusals.silent()
        case {"unreachable": True}:
            raise refusals.unreachable()
        case {"http": status, "retryAfter": header}:
            raise refusals.of_http(status, header)
        case {"smtp": code}:
            raise refusals.of_smtp(code)
        case {"service": _}:
            raise refusals.unreachable()
    raise Refused("Apprise no longer takes its address. Enter a new one.")


def _carry(address: str, message: dict[str, str] | None) -> dict[str, Any]:
    # The address is no argument, which others could see. With -P, no file beside the courier hides a library.
    command = [sys.executable, "-P", str(_COURIER), str(TIMEOUT)]
    order = json.dumps({"address": address, "message": message})
    done = subprocess.run(command, input=order, capture_output=True, text=True, check=False)
    if done.returncode == -signal.SIGALRM:
        raise refusals.silent()
    if done.returncode:
        raise Unavailable(f"Apprise ended with code {done.returncode}. Check that it is installed.")
    report: dict[str, Any] = json.loads(done.stdout)
    return report
