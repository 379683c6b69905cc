"""Finding a quote in a source. Spacing and typography may differ, and nothing else."""

import re
import unicodedata
from functools import cached_property, reduce

from fusion.text import printable

SHORTEST = 12  # In bytes, so that scripts with more meaning in a character need fewer.

# One character each for one, so that a place in the folded text is a place in the real one.
_TYPOGRAPHY = (
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
)
_UNSEEN = re.compile("[\u00ad\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_JOINED = re.compile("[\ufb00-\ufb06\u2026]")  # Ligatures, which PDFs are full of, and the ellipsis.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Scripts with no gaps between words.
_LETTER = f"[^\\W_{_UNSPACED}]"
_JOINER = "['\u2019\u2010\u2011-]"
_WITHIN_A_WORD = re.compile(
    rf"(?<={_LETTER}){_JOINER}?{_LETTER}|(?<={_LETTER}{_JOINER}){_LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d|(?<=[\u2212-])\d"
)


def clean(text: str) -> str:
    """Text as it is stored: with one kind of line end, and without characters that a model reads and people cannot."""
    seen = _UNSEEN.sub("", printable(re.sub("\r\n?|\f", "\n", text)))
    return unicodedata.normalize("NFC", _JOINED.sub(lambda each: unicodedata.normalize("NFKC", each[0]), seen)).strip()


class Quotable:
    def __init__(self, text: str) -> None:
        self._text = text

    def find(self, quote: str) -> tuple[int, int] | None:
        """Where it starts and ends. It may not cut a word or a number, as "safe to use" would "unsafe to use"."""
        wanted, end = Quotable(clean(quote))._folded, 0
        while len(wanted.encode()) >= SHORTEST and (start := self._folded.find(wanted, end)) >= 0:
            end = start + len(wanted)
            if not any(_WITHIN_A_WORD.match(self._spaced, edge) for edge in (start, end)):
                return self._unfolded(start), self._unfolded(end - 1) + 1
        return None

    @cached_property
    def _spaced(self) -> str:
        return " ".join(self._text.split())

    @cached_property
    def _folded(self) -> str:
        return reduce(lambda text, pair: text.replace(*pair), _TYPOGRAPHY.items(), self._spaced)

    def _unfolded(self, place: int) -> int:
        from_its_word = self._text.split(maxsplit=self._spaced.count(" ", 0, place))[-1]
        return len(self._text) - len(from_its_word) + place - self._spaced.rfind(" ", 0, place) - 1
