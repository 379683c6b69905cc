"""Web search: through the services that are set up, in order, and last through one that needs no key."""

from collections.abc import Callable
from functools import partial

from fusion.errors import FusionError
from fusion.research import aside, heavy
from fusion.research.providers import services
from fusion.research.providers.provider import Hit, Inquiry, Provider, in_turn
from fusion.research.providers.services import BRAVE, SEARXNG, TAVILY

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
TAVILY_URL = "https://api.tavily.com/search"
MOST_A_QUERY = 20  # As many as Brave and Tavily give.
KEYLESS_SECONDS = 40

Engine = Callable[[str, int], list[Hit]]


def search(inquiry: Inquiry) -> list[Hit]:
    keyed = ((SEARXNG, _searxng), (BRAVE, _brave), (TAVILY, _tavily))
    engines: list[Engine] = [partial(engine, value) for service, engine in keyed if (value := service.value)]
    engines.append(_keyless)
    found = [_first_answer(engines, query, inquiry) for query in inquiry.queries]
    if len(engines) <= 1 and not any(found):  # A public engine's refusal looks like a search with no results.
        inquiry.warn("The keyless search gave nothing. Set up SearXNG, Brave or Tavily on the research page.")
    return list(in_turn(found))


def _first_answer(engines: list[Engine], query: str, inquiry: Inquiry) -> list[Hit]:
    """An engine that fails is taken off the list, so that the later queries do not wait for it."""
    while engines:
        try:
            return engines[0](query, min(inquiry.most, MOST_A_QUERY))
        except FusionError as error:
            inquiry.warn(str(error))
        except (AttributeError, LookupError, TypeError):
            inquiry.warn("A search service answered with something other than results.")
        del engines[0]
    return []


def _searxng(address: str, query: str, most: int) -> list[Hit]:
    url = address.rstrip("/").removesuffix("/search") + "/search"
    reply = services.ask(SEARXNG.label, "GET", url, {}, params={"q": query, "format": "json"})
    if not reply["results"] and reply.get("unresponsive_engines"):
        raise FusionError("SearXNG found nothing, and some of its engines did not answer.")
    return _hits(reply["results"][:most])


def _brave(key: str, query: str, most: int) -> list[Hit]:
    headers = {"X-Subscription-Token": key, "Accept": "application/json"}
    params = {"q": query, "count": most, "text_decorations": "false", "result_filter": "web"}
    reply = services.ask(BRAVE.label, "GET", BRAVE_URL, headers, params=params)
    return _hits((reply.get("web") or {}).get("results", []))


def _tavily(key: str, query: str, most: int) -> list[Hit]:
    headers, body = {"Authorization": f"Bearer {key}"}, {"query": query, "max_results": most}
    return _hits(services.ask(TAVILY.label, "POST", TAVILY_URL, headers, json=body)["results"])


def _keyless(query: str, most: int) -> list[Hit]:
    return _hits(aside.call("The keyless search", KEYLESS_SECONDS, heavy.keyless_search, query, most), "href")


def _hits(results: list[dict[str, object]], address: str = "url") -> list[Hit]:
    return [Hit(str(each[address]), str(each.get("title") or "")) for each in results if each.get(address)]


PROVIDER = Provider("web", "The web", search)
