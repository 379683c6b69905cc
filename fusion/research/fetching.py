"""Fetching a page from a public address, and taking its main text.

A name is looked up once and the connection goes to the very address that was checked, so a name cannot answer one
thing to the check and another to the connection. The environment's proxies would look it up again, and are not used.
"""

import asyncio
import socket
from contextlib import AsyncExitStack
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

from fusion.errors import FusionError
from fusion.research import aside, heavy
from fusion.text import one_line

if TYPE_CHECKING:
    from httpx2 import URL, AsyncBaseTransport, AsyncClient, Response

LARGEST = 5_000_000
MOST_REDIRECTS = 5
CONNECT_SECONDS = 5
SECONDS_TO_READ = 15  # For taking the text out of a page that has arrived.
USER_AGENT = "Mozilla/5.0 (compatible; Fusion research)"

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html, text/*;q=0.9, application/pdf;q=0.8, */*;q=0.1"}
_HTML = ("text/html", "application/xhtml+xml")
_PDF = "application/pdf"
_NAT64, _UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Python calls these global. They are the IETF's own, 6to4 and its relays, and the address of Azure's host agent.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]


class NotFetched(FusionError):
    code = "NOT_FETCHED"


@dataclass(frozen=True)
class Fetched:
    text: str
    title: str = ""


@dataclass(frozen=True)
class _Download:
    kind: str
    charset: str | None
    body: bytes


def page(url: str, seconds: float) -> Fetched:
    import httpx2

    try:
        return _read(asyncio.run(asyncio.wait_for(_download(httpx2.URL(url)), seconds)))
    except TimeoutError:
        raise NotFetched(f"It did not arrive within {seconds:g} s.") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise NotFetched("Its address is not valid.") from None
    except (httpx2.HTTPError, OSError) as error:
        raise NotFetched(f"It could not be fetched: {one_line(str(error)) or type(error).__name__}") from None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    is_unicast = not address.is_multicast if address.version == 4 else address in _UNICAST
    return is_unicast and address.is_global and not any(address in each for each in _SPECIAL)


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def transport() -> "AsyncBaseTransport":
    from httpx2 import AsyncHTTPTransport

    return AsyncHTTPTransport()


async def _download(url: "URL") -> _Download:
    from httpx2 import AsyncClient, Timeout

    for _ in range(MOST_REDIRECTS + 1):
        # A client for each step, or a connection that was verified for one name would serve another at its address.
        async with AsyncExitStack() as stack:
            client = AsyncClient(transport=transport(), trust_env=False, timeout=Timeout(None, connect=CONNECT_SECONDS))
            response = await _open(await stack.enter_async_context(client), url)
            stack.push_async_callback(response.aclose)
            if not response.has_redirect_location:
                return await _body(response)
            url = url.join(response.headers["Location"])
    raise NotFetched(f"It redirects more than {MOST_REDIRECTS} times.")


async def _open(client: "AsyncClient", url: "URL") -> "Response":
    from httpx2 import ConnectError, ConnectTimeout

    if url.scheme not in ("http", "https") or not url.raw_host or url.userinfo or (url.port or 0) > 65535:
        raise NotFetched("Only plain http and https addresses are fetched.")
    host = url.raw_host.decode()
    addresses = await asyncio.to_thread(resolve, host)
    if not all(is_public(ip_address(each)) for each in addresses):
        raise NotFetched(f"{one_line(host)} is not a public address.")
    headers, extensions = {**_HEADERS, "Host": url.netloc.decode()}, {"sni_hostname": host}
    for address in addresses:
        request = client.build_request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        try:
            return await client.send(request, stream=True)
        except (ConnectError, ConnectTimeout):
            if address == addresses[-1]:
                raise
    raise NotFetched(f"{one_line(host)} has no address.")


async def _body(response: "Response") -> _Download:
    kind = response.headers.get("Content-Type", _HTML[0]).partition(";")[0].strip().lower()
    if not response.is_success:
        raise NotFetched(f"The site answered {response.status_code}.")
    if not (kind == _PDF or kind.startswith("text/") or kind.endswith(("json", "xml"))):
        raise NotFetched(f"It is {one_line(kind, 60)}, and not text.")
    if "," in response.headers.get("Content-Encoding", ""):  # Inner layers could unpack to nothing, without end.
        raise NotFetched("It is compressed more than once.")
    body = bytearray()
    async for piece in response.aiter_bytes():  # The client decompresses at most a megabyte at a time.
        body += piece
        if len(body) > LARGEST:
            raise NotFetched(f"It is larger than {LARGEST:,} bytes.")
    return _Download(kind, response.encoding if response.charset_encoding else None, bytes(body))


def _read(download: _Download) -> Fetched:
    if download.kind == _PDF:
        return Fetched(*aside.call("Reading it", SECONDS_TO_READ, heavy.text_of_pdf, download.body))
    body, charset, is_html = download.body, download.charset, download.kind in _HTML
    return Fetched(*aside.call("Reading it", SECONDS_TO_READ, heavy.text_of, body, charset, is_html, LARGEST))
