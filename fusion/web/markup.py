"""Markdown and code as safe HTML. The libraries load on first use, since the board needs none of them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import unescape
from itertools import groupby
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from pygments.lexer import Lexer

LONGEST_MARKDOWN = 50_000
LONGEST_HIGHLIGHTED_LINE = 2_000  # Some lexers take quadratic time on minified files.

_TAG = re.compile("(<[^>]*>)")


def markdown(text: str) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        return Markup('<pre class="plain">{}</pre>').format(text)
    return _rendered(text)


def highlighted(lines: list[str], lexer: "Lexer | None") -> list[Markup]:
    """One piece of HTML for each line. They are read together, so that strings and comments span lines."""
    if not lexer or not lines or max(map(len, lines)) > LONGEST_HIGHLIGHTED_LINE:
        return [escape(line) for line in lines]
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    source = "".join(line.replace("\r", "") + "\n" for line in lines)
    html = highlight(source, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
    return [Markup(line) for line in html] if len(html) == len(lines) else highlighted(lines, None)


def text_of(html: Markup) -> str:
    return unescape(_TAG.sub("", html))


def marked(html: Markup, spans: Sequence[tuple[int, int]]) -> Markup:
    """With <mark> around these stretches of its text, inside whatever tags it has."""
    inside = {offset for start, end in spans for offset in range(start, end)}
    pieces, offset = _TAG.split(html), 0
    for index in range(0, len(pieces), 2):
        text = unescape(pieces[index])
        pieces[index] = ""
        for is_marked, run in groupby(enumerate(text, offset), lambda each: each[0] in inside):
            words = escape("".join(character for _, character in run))
            pieces[index] += f"<mark>{words}</mark>" if is_marked else str(words)
        offset += len(text)
    return Markup("".join(pieces))


@lru_cache(256)
def lexer_for(*, filename: str = "", language: str = "") -> "Lexer | None":
    from pygments import lexers, util

    try:
        if filename:
            return lexers.get_lexer_for_filename(filename, stripnl=False)
        return lexers.get_lexer_by_name(language, stripnl=False)
    except util.ClassNotFound:
        return None


@lru_cache(256)
def _rendered(text: str) -> Markup:
    import nh3

    allowed = {"a": {"href"}, "span": {"class"}, "ol": {"start"}}
    return Markup(nh3.clean(_parser().render(text), attributes=allowed, url_schemes={"http", "https", "mailto"}))


@cache
def _parser() -> "MarkdownIt":
    """HTML in the text stays text. Images are off: fetching one would tell its host what a model had read."""
    from markdown_it import MarkdownIt

    def fence(code: str, language: str, attributes: str) -> str:
        return "\n".join(highlighted(code.removesuffix("\n").split("\n"), lexer_for(language=language)))

    return MarkdownIt("js-default", {"breaks": True, "highlight": fence}).disable("image")
