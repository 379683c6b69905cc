"""The work that needs a large library. It runs outside the server, through `aside.call`."""

import marshal
import os
import resource
import signal
import sys
from contextlib import suppress

from fusion.text import one_line

MOST_MEMORY = 2**30


def text_of(body: bytes, charset: str | None, is_html: bool, most: int) -> tuple[str, str]:
    """A page's main text, and its title."""
    import trafilatura
    from trafilatura.utils import decode_file

    text = body.decode(charset, "replace") if charset else decode_file(body, most)
    if not is_html:
        return text, ""
    if (tree := trafilatura.load_html(text)) is None:
        return "", ""
    title = str(tree.findtext(".//title") or "")
    return trafilatura.extract(tree) or "", title


def text_of_pdf(body: bytes) -> tuple[str, str]:
    from fusion.tasks import media

    return media.pdf_text(body), ""


def keyless_search(query: str, most: int) -> list[dict[str, object]]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return DDGS().text(query, max_results=most)
    except DDGSException as error:
        if str(error) == "No results found.":
            return []
        raise


def typeset(template: str, inputs: dict[str, str]) -> bytes:
    """Typst draws a box for a character that no font has, and objects to that only when it makes PDF/A."""
    import typst

    try:
        return typst.compile(template, sys_inputs=inputs, pdf_standards="a-2b")
    except typst.TypstError as error:
        lacking = {"lacks-fonts": "yes"} if "could not be displayed" in str(error) else {}
        return typst.compile(template, sys_inputs={**inputs, **lacking})


def serve() -> None:
    """The alarm has no handler, so it ends the process even inside a library's native code."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a reply.
    with suppress(ValueError):  # The limit is lower already.
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    with suppress(EOFError, BrokenPipeError):
        while True:
            seconds, name, given, named = marshal.load(sys.stdin.buffer)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                reply = marshal.dumps((globals()[name](*given, **named), ""))
            except Exception as error:
                reply = marshal.dumps((None, one_line(str(error), 150) or type(error).__name__))
            signal.setitimer(signal.ITIMER_REAL, 0)
            replies.write(reply)
            replies.flush()
    os._exit(0)
