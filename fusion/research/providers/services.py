"""The search services that the user has set up, and asking one. Their addresses are trusted, and may be private."""

import os
import re
import time
from dataclasses import dataclass
from typing import Any

from fusion.errors import BadInput, FusionError, NotFound
from fusion.research.fetching import USER_AGENT
from fusion.store import events, secrets
from fusion.store.database import transaction
from fusion.text import listed, one_line

TIMEOUT = 10
LONGEST_PAUSE = 3

_MEANINGS = {
    401: "Check the key.",
    403: "It refuses this key or this request, or its limit is used up.",
    **dict.fromkeys((402, 429, 432, 433), "Its limit is used up for now."),
}


@dataclass(frozen=True)
class Service:
    name: str
    label: str
    variable: str
    takes: str = "key"

    @property
    def saved(self) -> str | None:
        """An address is a secret too, as it may hold a password."""
        return secrets.reveal(f"research:{self.name}")

    @property
    def value(self) -> str:
        return self.saved or os.environ.get(self.variable, "").strip()

    @property
    def source(self) -> str | None:
        return "saved" if self.saved else "environment" if self.value else None


SEARXNG = Service("searxng", "SearXNG", "SEARXNG_URL", "address")
BRAVE = Service("brave", "Brave", "BRAVE_API_KEY")
TAVILY = Service("tavily", "Tavily", "TAVILY_API_KEY")
EVERY = {each.name: each for each in (SEARXNG, BRAVE, TAVILY)}


def save(name: str, value: str) -> Service:
    """An empty value forgets it."""
    if not (service := EVERY.get(name)):
        raise NotFound(f"There is no search service {one_line(name, 40)}. There are {listed(list(EVERY))}.")
    value = value.strip()
    if value and not re.fullmatch(r"https?://[!-~]+" if service is SEARXNG else "[!-~]+", value):
        start = "starts with http:// or https:// and " if service is SEARXNG else ""
        raise BadInput(f"{service.label}'s {service.takes} {start}has only ASCII characters and no spaces.")
    with transaction():
        secrets.save(f"research:{name}", value)
        events.record("settings:changed", f"{'Saved' if value else 'Forgot'} {service.label}'s {service.takes}.", None)
    return service


def ask(label: str, method: str, url: str, headers: dict[str, str], **content: Any) -> Any:
    """Its JSON. Errors name no more than their kind, since their texts can hold the key."""
    import httpx2

    try:
        with httpx2.Client(headers={"User-Agent": USER_AGENT, **headers}, timeout=TIMEOUT) as client:
            response = client.request(method, url, **content)
            pause = response.headers.get("Retry-After", "1")  # Brave's smallest plan takes one query a second.
            if response.status_code == 429 and pause.isdecimal() and int(pause) <= LONGEST_PAUSE:
                time.sleep(int(pause))
                response = client.request(method, url, **content)
        if not response.is_success:
            is_format = label == SEARXNG.label and response.status_code == 403
            meaning = (
                "Add json to search.formats in its settings.yml."
                if is_format
                else _MEANINGS.get(response.status_code, "")
            )
            raise FusionError(f"{label} answered {response.status_code}. {meaning}".strip())
        return response.json()
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeEncodeError) as error:
        raise FusionError(f"{label} could not be reached ({type(error).__name__}).") from None
    except ValueError:
        raise FusionError(f"{label} did not answer in JSON.") from None
