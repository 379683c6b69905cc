from types import SimpleNamespace

import pytest

from fusion.research import fetching
from fusion.research.providers import github
from fusion.research.providers import web as web_search
from tests.research.support import WAL, Web, article


def search_here(doing, seconds, function, *given):
    """Another process would have the real engines."""
    return function(*given)


@pytest.fixture
def web(monkeypatch):
    """Every way out leads to it: the fetcher, each service, and the one keyless engine that is left."""
    from ddgs.engines import ENGINES

    with Web().serving() as web:
        monkeypatch.setattr(fetching, "resolve", web.resolve)
        monkeypatch.setattr(fetching, "transport", web.transport)
        monkeypatch.setattr(web_search, "BRAVE_URL", f"{web.url}/brave")
        monkeypatch.setattr(web_search, "TAVILY_URL", f"{web.url}/tavily")
        monkeypatch.setattr(github, "API", f"{web.url}/github")
        monkeypatch.setattr(ENGINES["text"]["duckduckgo"], "search_url", f"{web.url}/keyless")
        monkeypatch.setattr("ddgs.ddgs.DDGS._get_engines", lambda self, *_: [ENGINES["text"]["duckduckgo"]()])
        monkeypatch.setattr(web_search, "aside", SimpleNamespace(call=search_here))
        monkeypatch.setenv("SEARXNG_URL", web.url)
        web.replies["/wal"] = article("Write-ahead logging", WAL)
        web.finds("/wal")
        yield web
