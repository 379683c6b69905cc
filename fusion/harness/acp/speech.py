"""An agent's words, written to the transcript as they stream in."""

import time

from fusion.harness.transcript import LONGEST_ENTRY, Said, Transcript
from fusion.text import clipped

WRITE_EVERY = 0.1


class Speech:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.last_words = ""
        self._kind, self._text, self._shown, self._entry, self._written_at = Said.TEXT, "", "", 0, 0.0

    def add(self, kind: Said, piece: str) -> None:
        if kind is not self._kind or len(self._text) > LONGEST_ENTRY:
            self.end()
        self._kind, self._text = kind, self._text + clipped(piece, LONGEST_ENTRY)
        if kind is Said.TEXT:
            self.last_words = self._text
        if time.monotonic() - self._written_at > WRITE_EVERY:
            self.write()

    def write(self) -> None:
        if self._text == self._shown or not self._text.strip():
            return
        if self._entry:
            self.transcript.rewrite(self._entry, self._text)
        else:
            self._entry = self.transcript.add(self._kind, self._text)
        self._shown, self._written_at = self._text, time.monotonic()

    def end(self) -> None:
        """What comes next is a new entry."""
        self.write()
        self._text, self._shown, self._entry = "", "", 0
