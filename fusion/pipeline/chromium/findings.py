"""What went wrong on a page, read from the browser's events."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from fusion.pipeline.chromium.devtools import Message
from fusion.text import one_line

MOST = 50
LONGEST = 400

_OWN_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_ENDLESS = ("EventSource", "Media")


class Findings:
    """Each is kept once, with the page on which it was first met."""

    def __init__(self, ignore: Sequence[str]) -> None:
        self._ignore = [each.casefold() for each in ignore]
        self.origin = self.place = ""
        self.problems: dict[str, str] = {}
        self.remarks: dict[str, str] = {}  # These fail nothing.
        self.pending: set[str] = set()  # The requests that a page may still be waiting for.
        self._addresses: dict[str, str] = {}

    def hear(self, method: str, told: Message) -> None:
        match method:
            case "Runtime.exceptionThrown":
                details = told["exceptionDetails"]
                self.add(f"Page error: {_shown(details.get('exception', {})) or details['text']}")
            case "Runtime.consoleAPICalled" if told["type"] in ("error", "assert"):
                self.add(f"Console error: {' '.join(map(_shown, told['args']))}")
            case "Log.entryAdded" if told["entry"]["level"] == "error" and told["entry"]["source"] != "network":
                self.add(f"Console error: {told['entry']['text']}")
            case "Inspector.targetCrashed":
                self.add("Page error: the page crashed.")
            case "Network.requestWillBeSent":
                self._addresses[told["requestId"]] = told["request"]["url"][:LONGEST]
                if told.get("type") not in _ENDLESS:
                    self.pending.add(told["requestId"])
            case "Network.responseReceived" if told["response"]["status"] >= 400:
                if (address := told["response"]["url"]) != f"{self.origin}/favicon.ico":  # The browser's own wish.
                    self.add(f"HTTP {told['response']['status']}: {address}")
            case "Network.loadingFinished" | "Network.loadingFailed":
                self.pending.discard(told["requestId"])
                address = self._addresses.pop(told["requestId"], "")
                if address and "errorText" in told and not told.get("canceled"):
                    self._failed(address, told["errorText"] or told.get("blockedReason", ""))

    def add(self, text: str, *, is_problem: bool = True) -> None:
        text = text[: 4 * LONGEST].replace(self.origin, "") if self.origin else text
        text = one_line(" ".join(text.encode(errors="replace").decode().split()), LONGEST)
        kept = self.problems if is_problem else self.remarks
        if len(kept) < MOST and not any(each in text.casefold() for each in self._ignore):
            kept.setdefault(text, self.place)

    def _failed(self, address: str, error: str) -> None:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname not in _OWN_HOSTS:
            self.add(f"Not loaded, since there is no network: {address}", is_problem=False)
        else:
            self.add(f"Failed request: {address} ({error})")


def _shown(value: Message) -> str:
    return str(value.get("description") or value.get("value", ""))
