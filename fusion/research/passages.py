"""Choosing the parts of a long source that bear on the question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

MOST_TERMS = 16
GAP = "\n[…]\n"

Key = TypeVar("Key")

_PASSAGE = re.compile(r".{1,1200}(?:\n|\Z)|.{1,1200}\s|.{1,1200}", re.DOTALL)
_COMMON = re.compile("and|are|can|does|for|from|how|should|that|the|this|what|when|where|which|why|with")


def terms(texts: Iterable[str]) -> list[str]:
    words = (word for text in texts for word in re.findall(r"\w{3,60}|[^\W\x00-\u2e7f]{2}", text.lower()))
    return [word for word in dict.fromkeys(words) if not _COMMON.fullmatch(word)][:MOST_TERMS]


def ranked(counts: Sequence[Mapping[Key, int]]) -> list[Key]:
    """From each term's counts. A rare term weighs more, and a repeat of one less and less."""
    scores: dict[Key, float] = {}
    total = len({key for each in counts for key in each})
    for each in counts:
        for key, count in each.items():
            scores[key] = scores.get(key, 0) + math.log(1 + total / len(each)) * count / (count + 1)
    return sorted(scores, key=lambda key: -scores[key])


def best(text: str, wanted: Sequence[str], most: int) -> str:
    """Its opening, then the best passages, then the earliest, as far as they fit and in their own order."""
    if len(text) <= most:
        return text
    passages = _PASSAGE.findall(text)
    lowered = list(enumerate(each.lower() for each in passages))
    counts = [+Counter({place: each.count(term) for place, each in lowered}) for term in wanted]
    chosen, room = set(), most
    for place in dict.fromkeys([0, *ranked(counts), *range(len(passages))]):
        if (room := room - len(passages[place])) < 0:
            break
        chosen.add(place)
    return "".join((GAP if place and place - 1 not in chosen else "") + passages[place] for place in sorted(chosen))
