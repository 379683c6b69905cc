"""A file as a text box holds it, and back again with nothing changed but what the person changed."""

import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict, deque

_LINE_END = re.compile(r"(\r\n|\r|\n)")


def for_editing(data: bytes) -> str | None:
    """None unless it is UTF-8."""
    try:
        return _LINE_END.sub("\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None


def in_the_manner_of(old: bytes, text: str) -> bytes:
    """With the old file's BOM and final newline. An unchanged line keeps its end, and a new one gets the commonest."""
    pieces = _LINE_END.split(old.decode("utf-8-sig"))
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, end in zip(pieces[::2], pieces[1::2], strict=False):
        ends[line].append(end)
    usual = Counter(pieces[1::2] or ["\n"]).most_common(1)[0][0]
    *lines, last = _LINE_END.split(text)[::2]
    if last and old.endswith((b"\n", b"\r")):
        lines, last = [*lines, last], ""
    body = "".join(line + (ends[line].popleft() if ends[line] else usual) for line in lines) + last
    return BOM_UTF8 * old.startswith(BOM_UTF8) + body.encode()
