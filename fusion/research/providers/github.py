"""Public issues and repositories on GitHub."""

import os
import re
from typing import Any

from fusion.errors import FusionError
from fusion.research.providers import services
from fusion.research.providers.provider import Hit, Inquiry, Provider, in_turn
from fusion.store import secrets

API = "https://api.github.com"
MOST_QUERIES = 2  # Each is two searches, and without a token GitHub allows ten a minute.


def search(inquiry: Inquiry) -> list[Hit]:
    found = []
    try:
        for query in map(_words_only, inquiry.queries[:MOST_QUERIES]):
            issues = _items("issues", f"{query} is:issue", inquiry.most)
            found.append([Hit(each["html_url"], each["title"], _text_of(each)) for each in issues])
            repositories = _items("repositories", query, inquiry.most)
            found.append([Hit(each["html_url"], each["full_name"]) for each in repositories])
    except FusionError as error:
        inquiry.warn(str(error))
    return list(in_turn(found))


def _words_only(query: str) -> str:
    """A page can talk the model into a qualifier or an OR, which would get round `is:public`."""
    return " ".join(re.findall(r"\w[\w.+#-]*", query.lower()))


def _items(kind: str, query: str, most: int) -> list[dict[str, Any]]:
    token = secrets.reveal("forge:github.com") or os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    headers = {"Accept": "application/vnd.github+json", **({"Authorization": f"Bearer {token}"} if token else {})}
    params = {"q": f"{query} is:public", "per_page": most}  # A token would let it find private ones too.
    return list(services.ask("GitHub", "GET", f"{API}/search/{kind}", headers, params=params)["items"])


def _text_of(issue: dict[str, Any]) -> str:
    return f"{issue['title']}\n\nState: {issue['state']}\n\n{issue.get('body') or ''}"


PROVIDER = Provider("github", "GitHub", search)
