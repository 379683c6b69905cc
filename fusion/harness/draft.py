"""One response's words, written to the transcript as they grow."""

from pydantic_ai.messages import ModelResponse

from fusion.harness.transcript import Said, Transcript


class Draft:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.shown: dict[Said, tuple[int, str]] = {}

    def show(self, response: ModelResponse) -> None:
        for kind, text in ((Said.THINKING, response.thinking), (Said.TEXT, response.text)):
            if not text:
                continue
            entry, before = self.shown.get(kind) or (self.transcript.add(kind, text), text)
            if text != before:
                self.transcript.rewrite(entry, text)
            self.shown[kind] = entry, text
