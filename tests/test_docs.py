import re
from pathlib import Path

from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def test_the_reference_is_what_make_reference_writes(board):
    written = reference.pages(board.ok("GET", "/openapi.json"))

    assert [path.name for path, text in written.items() if path.read_text() != text] == []


def test_every_link_leads_to_a_file_and_a_heading():
    def headings(path):
        titles = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    links = [
        (page.parent / to if to else page, heading)
        for page in PAGES
        for to, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]

    assert links and [(to, at) for to, at in links if not to.exists() or (at and at not in headings(to))] == []


def test_every_command_that_is_shown_exists_with_its_options():
    options = {
        words: {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        for words, command in reference.leaves()
    }

    def exists(line):
        words = tuple(re.match(r"[a-z -]*?(?= [^a-z]|[^a-z -]|$)", line)[0].split())
        named = [known for each, known in options.items() if each[: len(words)] == words[: len(each)]]
        return any(set(re.findall(r"(?<![\w-])--[a-z-]+", re.sub("'.*?'", "", line))) <= known for known in named)

    shown = [line for page in PAGES for line in re.findall(r"(?:^|[`(])fusion ([^`\n#)]+)", page.read_text(), re.M)]

    assert len(shown) > 300 and [line for line in shown if not exists(line)] == []
