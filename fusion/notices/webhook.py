"""One event as a signed POST."""

import asyncio
import json
import time
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from fusion import signatures
from fusion.errors import BadInput
from fusion.notices import refusals, wording
from fusion.store.events import Event
from fusion.tasks.documents import timestamp

if TYPE_CHECKING:
    from ssl import SSLContext

TIMEOUT = 10


def check(address: str) -> None:
    import httpx2

    try:
        url = httpx2.URL(address)
        is_right = url.scheme in ("http", "https") and url.host and urlsplit(address).port != 0
    except (httpx2.InvalidURL, ValueError):
        is_right = False
    if not is_right or " " in address:
        raise BadInput("A webhook's address is a URL that starts with https:// or http://.", "BAD_ADDRESS")


def send(address: str, secret: str, delivery_id: str, event: Event) -> None:
    tasks = wording.tasks_of([event])
    task = tasks.get(event.subject)
    document = {
        "deliveryId": delivery_id,
        "sentAt": timestamp(time.time()),
        "event": {name: getattr(event, name) for name in ("id", "kind", "text", "actor", "data")}
        | {"at": timestamp(event.at)},
        "projectId": event.project_id,
        "task": task and {"id": task.id, "title": task.headline},
        "url": wording.link(event, tasks) or None,
    }
    body = json.dumps(document).encode()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Fusion",
        "X-Fusion-Delivery": delivery_id,
        "X-Fusion-Event": event.kind,
        signatures.HEADER: signatures.sign(secret, body),
    }
    asyncio.run(_post(address, headers, body))


async def _post(address: str, headers: dict[str, str], body: bytes) -> None:
    """The limit is on the whole exchange, which a reply that trickles cannot stretch. Its body is never read."""
    import httpx2

    try:
        async with (
            asyncio.timeout(TIMEOUT),
            httpx2.AsyncClient(timeout=None, verify=_certificates()) as client,
            client.stream("POST", address, headers=headers, content=body) as reply,
        ):
            if not reply.is_success:
                raise refusals.of_http(reply.status_code, reply.headers.get("Retry-After"))
    except TimeoutError:
        raise refusals.silent() from None
    except (httpx2.HTTPError, OSError):
        raise refusals.unreachable() from None


@cache
def _certificates() -> "SSLContext":
    """Loading them takes longer than all the rest of a delivery."""
    import httpx2

    return httpx2.create_ssl_context()
