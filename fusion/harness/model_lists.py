"""Which models a provider says that it has. It asks over plain HTTP, since loading an SDK takes seconds."""

import json
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from fusion.errors import FusionError
from fusion.harness import providers
from fusion.harness.providers import Connection, Provider

TIMEOUT = 10.0
KEPT_FOR = 60
MOST_PAGES = 20
LARGEST_PAGE = 20_000_000

Query = dict[str, str]
Page = tuple[list[str], Query | None]  # Its names, and the query for the next page if there is one.


class NoList(FusionError):
    code = "NO_MODEL_LIST"
    status = 502


@dataclass(frozen=True)
class ModelList:
    provider: Provider
    names: tuple[str, ...] = ()
    problem: str = ""

    @property
    def models(self) -> list[str]:
        return [f"{self.provider.id}:{name}" for name in self.names]

    @property
    def documents(self) -> list[dict[str, str]]:
        return [{"id": model, "name": name} for model, name in zip(self.models, self.names, strict=True)]


def read(provider: Provider) -> ModelList:
    return _read(providers.connection(provider))


def gather(wanted: Iterable[Provider]) -> list[ModelList]:
    """All at once. One that gives no list has a `problem`, and does not hide the others."""

    def attempt(found: Connection) -> ModelList:
        try:
            return _read(found)
        except FusionError as error:
            return ModelList(found.provider, problem=str(error))

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(attempt, [providers.connection(provider) for provider in wanted]))


def set_up(model: str) -> list[Provider]:
    """Those that have been given a key or an address, and this model's. No other is contacted unasked."""

    def is_set_up(provider: Provider) -> bool:
        found = providers.connection(provider)
        return bool(found.key) or (found.url != provider.usual_url and not provider.needs_key) or provider.is_custom

    return [each for each in providers.every().values() if is_set_up(each) or model.startswith(f"{each.id}:")]


def _read(found: Connection) -> ModelList:
    return ModelList(found.provider, _names(found, int(time.time() // KEPT_FOR)))


@lru_cache(32)
def _names(found: Connection, period: int) -> tuple[str, ...]:
    """`period` only ends the cache's entry, as a new key or address does."""
    import httpx2

    name, key = found.provider.name, found.key
    route = _ROUTES.get(found.provider.protocol, _OPENAI)
    url = providers.usable_url(found, name) + route.path
    headers = {**route.headers, **({route.key_header: route.key_prefix + key} if key else {})}
    deadline, query = time.monotonic() + TIMEOUT, route.first
    names: set[str] = set()
    try:
        with httpx2.Client(headers=headers) as client:
            for _ in range(MOST_PAGES):
                with client.stream("GET", url, params=query, timeout=_left(deadline)) as response:
                    _require_success(name, url, response.status_code)
                    page, following = route.read(json.loads(_body(response.iter_bytes(), deadline)))
                names.update(each for each in page if each.strip() and each.isprintable())
                if not following:
                    return tuple(sorted(names))
                query = {**route.first, **following}
    except (httpx2.TimeoutException, TimeoutError):
        raise NoList(f"{name} did not list its models within {TIMEOUT:g} seconds. Try again.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise NoList(f"{name} cannot be reached at {url}. Check that it runs, and its address in Settings.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoList(f"What {name} sent from {url} is no list of models. Check its address and protocol.") from None
    raise NoList(f"The list of {name} goes on after {MOST_PAGES} pages. Type the model's name instead.")


def _require_success(name: str, url: str, status: int) -> None:
    if status in (401, 403):
        raise NoList(f"{name} refused to list its models ({status}). Check its key in Settings.")
    if status != 200:
        raise NoList(f"{name} answered {status} at {url}. Check its address, or type the model's name instead.")


def _body(chunks: Iterable[bytes], deadline: float) -> bytearray:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        _left(deadline)  # The client's own timeout starts anew with every byte.
        if len(body) > LARGEST_PAGE:
            raise ValueError("too large")
    return body


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _by_id(cursor: str) -> Callable[[Any], Page]:
    def read_page(page: Any) -> Page:
        names = [each["id"] for each in page["data"] or []]  # Ollama sends null while it has no model.
        return names, {cursor: page.get("last_id") or names[-1]} if page.get("has_more") else None

    return read_page


def _gemini(page: Any) -> Page:
    """Its list also has models that cannot converse, such as those for embeddings."""
    wanted, token = "generateContent", page.get("nextPageToken")
    able = (each for each in page.get("models", []) if wanted in each.get("supportedGenerationMethods", [wanted]))
    return [each["name"].removeprefix("models/") for each in able], {"pageToken": token} if token else None


@dataclass(frozen=True)
class _Route:
    path: str
    read: Callable[[Any], Page]
    first: Query
    headers: dict[str, str]
    key_header: str = "Authorization"
    key_prefix: str = "Bearer "


_OPENAI = _Route("/models", _by_id("after"), {}, {})
_ROUTES = {
    "anthropic": _Route("/v1/models", _by_id("after_id"), {"limit": "1000"}, {"anthropic-version": "2023-06-01"}),
    "google": _Route("/v1beta/models", _gemini, {"pageSize": "1000"}, {}, "x-goog-api-key", ""),
}
