import re
from pathlib import Path

from fusion.store import settings

ROOT = Path(__file__).parents[1]


def test_the_settings_page_of_the_docs_lists_exactly_the_settings():
    documented = re.findall(
        r"^\| `([a-z][a-zA-Z]+)` \|.*\|.*\|$", (ROOT / "docs/settings.md").read_text(), re.MULTILINE
    )

    assert sorted(documented) == sorted(settings.FIELDS)


def test_every_link_between_files_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [page.parent / to for page in pages for to in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text())]

    assert links and [link for link in links if not link.exists()] == []
