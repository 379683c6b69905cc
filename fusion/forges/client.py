"""HTTP to one forge: conditional reads, paging, rate limits, and failures as sentences."""

import json
import threading
import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urljoin, urlsplit

from fusion.errors import FusionError
from fusion.text import one_line

if TYPE_CHECKING:
    import httpx2

TIMEOUT = 30.0
PAGE = 100
MOST_PAGES = 30
LARGEST_REPLY = 20_000_000
LOG_TAIL = 200_000
REPLIES_KEPT = 1000
LONGEST_REST = 3600


class ForgeError(FusionError):
    code = "FORGE_FAILED"
    status = 424  # Not 502, which a page takes for a proxy that cannot reach Fusion.


class Refused(ForgeError):
    """Asking again will not help."""

    def __init__(self, message: str, answer: int = 0) -> None:
        super().__init__(message, "FORGE_REFUSED")
        self.answer = answer


class Forbidden(Refused):
    """A write was refused. That reading works says nothing about it."""


class BadToken(ForgeError):
    code = "FORGE_TOKEN"


class Unavailable(ForgeError):
    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message, "FORGE_UNAVAILABLE")
        self.wait = wait


@dataclass(frozen=True)
class _Page:
    etag: str
    packed: bytes
    following: str | None


_lock = threading.Lock()
_kept: OrderedDict[tuple[str, str], _Page] = OrderedDict()  # By token and address.
_resting_until: dict[tuple[str, str], float] = {}  # By token and API.


class Client:
    def __init__(self, name: str, api: str, token: str, headers: Mapping[str, str] = {}) -> None:
        self.name, self.api, self.token = name, api, token
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "Fusion", **headers}

    def get(self, path: str) -> Any:
        return self._read(self.api + path)[0]

    def each(self, path: str, within: str = "", **query: str) -> Iterator[Any]:
        """The items of every page. `within` names the list, where a page is an object."""
        url: str | None = f"{self.api}{path}?{urlencode({**query, 'per_page': PAGE})}"
        for _ in range(MOST_PAGES):
            assert url
            page, url = self._read(url)
            yield from page[within] if within else page
            if not url:
                return
            if urlsplit(url)[:2] != urlsplit(self.api)[:2]:
                elsewhere = one_line("://".join(urlsplit(url)[:2]))
                raise Refused(f"{self.name} says that its next page is at {elsewhere}. The token is not sent there.")
        raise Refused(f"A list of {self.name} goes on after {MOST_PAGES} pages, the limit.")

    def send(self, method: str, path: str, **body: Any) -> Any:
        try:
            return self._decoded(self._exchange(method, self.api + path, body=body)[1])
        except Refused as error:
            raise Forbidden(str(error), error.answer) from None

    def tail(self, path: str) -> str:
        """The end of a text of any length."""
        text = self._exchange("GET", self.api + path, keep=LOG_TAIL)[1].decode("utf-8-sig", errors="replace")
        return text.replace(self.token, "[token]")

    def _read(self, url: str) -> tuple[Any, str | None]:
        key = self.token, url
        known = _kept.get(key)
        response, body = self._exchange("GET", url, headers={"If-None-Match": known.etag} if known else {})
        # A full last page may have gained a successor though its own items, and so its tag, are as they were.
        if known and response.status_code == 304:
            page = self._decoded(zlib.decompress(known.packed))
            if known.following or not (isinstance(page, list) and len(page) >= PAGE):
                return page, known.following
            response, body = self._exchange("GET", url)
        link = response.links.get("next", {}).get("url")
        page, following = self._decoded(body), urljoin(url, link) if link else None
        if etag := response.headers.get("ETag"):
            with _lock:
                _kept[key] = _Page(etag, zlib.compress(body, 1), following)
                if len(_kept) > REPLIES_KEPT:
                    _kept.popitem(last=False)
        return page, following

    def _exchange(
        self, method: str, url: str, *, headers: Mapping[str, str] = {}, body: Any = None, keep: int = 0
    ) -> tuple["httpx2.Response", bytes]:
        """Only reads follow a redirect. The library drops the token from one that leaves the host."""
        import httpx2

        self._require_rested()
        content, deadline = bytearray(), time.monotonic() + 2 * TIMEOUT
        sent = {**self._headers, **headers}
        try:
            with _http().stream(method, url, headers=sent, json=body, follow_redirects=method == "GET") as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    del content[:-keep]
                    if len(content) > LARGEST_REPLY:
                        raise Refused(f"{self.name} sent more than {LARGEST_REPLY:,} bytes, the limit.")
                    if time.monotonic() > deadline:  # The library's own timeout starts anew with every byte.
                        raise httpx2.ReadTimeout("too slow")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            why = one_line(str(error).replace(self.token, "[token]")) or type(error).__name__
            raise Unavailable(f"{self.name} cannot be reached at {urlsplit(self.api).netloc} ({why}).") from None
        self._require_success(response, bytes(content))
        return response, bytes(content)

    def _require_success(self, response: "httpx2.Response", body: bytes) -> None:
        status = response.status_code
        if status < 300 or status == 304:
            return
        said = one_line(_message(body).replace(self.token, "[token]"), 300).rstrip(".")
        if status in (403, 429) and (rest := _rest(response.headers, status == 429 or "rate limit" in said.lower())):
            _resting_until[self.token, self.api] = time.time() + rest
            self._require_rested()
        if status == 401:
            raise BadToken(f"{self.name} does not accept the token. Save a new one on the Issues page.")
        if status >= 500 or status == 408:
            raise Unavailable(f"{self.name} answered {status}.")
        if status < 400:
            raise Refused(f"The repository has moved on {self.name}. Connect again under its new name.", status)
        raise Refused(f"{self.name} answered {status}: {said or response.reason_phrase}.", status)

    def _require_rested(self) -> None:
        until = _resting_until.get((self.token, self.api), 0)
        if (wait := until - time.time()) > 0:
            clock = time.strftime("%H:%M UTC", time.gmtime(until + 59))
            raise Unavailable(f"The rate limit of {self.name} is used up until {clock}.", wait)

    def _decoded(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise Refused(f"What {self.api} sends is not the API of {self.name}. Check the address.") from None


def _rest(headers: Mapping[str, str], is_limit: bool) -> float:
    """Seconds to send nothing for. A limit that names no time gets a minute, as GitHub asks."""
    with suppress(KeyError, ValueError):
        if "retry-after" in headers:
            return min(max(int(headers["retry-after"]), 1), LONGEST_REST)
        if headers["x-ratelimit-remaining"] == "0":
            return min(max(int(headers["x-ratelimit-reset"]) - time.time(), 1), LONGEST_REST)
    return 60 * is_limit


def _message(body: bytes) -> str:
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        data = json.loads(body)
        details = (each.get("message") if isinstance(each, dict) else each for each in data.get("errors", ()))
        return ": ".join(map(str, filter(None, [data.get("message") or data.get("error"), *details])))
    return ""


@cache
def _http() -> "httpx2.Client":
    """One for all forges, so it keeps no cookies."""
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    return httpx2.Client(timeout=TIMEOUT, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))
