"""Putting exhibits into the built-in agent's requests, and going on without them if the model will not have them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pydantic_ai.messages import BinaryContent, ModelMessage, ModelRequest, UserContent, UserPromptPart

from fusion.errors import FusionError
from fusion.harness import sizes
from fusion.harness.exhibits import Finder, Medium, Piece, Showcase, ShownTooMuch
from fusion.harness.failures import ContextFull
from fusion.harness.minutes import Minutes
from fusion.harness.providers import Endpoint

TAKE_PDFS = ("anthropic", "openai", "google")

# Local servers and routers refuse an image with a 404 or a 500, which would pass for a wrong name or an outage.
_ABOUT_EXHIBITS = re.compile(r"\bimage|multi-?modal|\bpdf", re.IGNORECASE)


class Viewer:
    def __init__(self, minutes: Minutes, find: Finder) -> None:
        self.showcase, self._model = Showcase(minutes, find), ""

    def illustrate(self, messages: Sequence[ModelMessage], endpoint: Endpoint) -> list[ModelMessage]:
        self._model = endpoint.name
        takes = set(Medium) if endpoint.provider.protocol in TAKE_PDFS else {Medium.IMAGE}
        texts = ["".join(map(sizes.words, each.parts)) if isinstance(each, ModelRequest) else "" for each in messages]
        return list(map(_extended, messages, self.showcase.choose(texts, endpoint.name, takes)))

    @property
    def tokens(self) -> int:
        """What the exhibits add to the request that was last illustrated."""
        return sum(piece.tokens for exhibit in self.showcase.shown for piece in exhibit.pieces)

    def show_less(self, cause: FusionError) -> bool:
        return self.showcase.show_less(self._model, str(cause))

    @contextmanager
    def minding_refusal(self) -> Iterator[None]:
        try:
            yield
        except FusionError as error:
            is_suspect = error.code == "MODEL_FAILED" or _ABOUT_EXHIBITS.search(str(error))
            if is_suspect and not isinstance(error, ContextFull) and self.show_less(error):
                raise ShownTooMuch from error
            raise


def _extended(message: ModelMessage, additions: list[Piece | str]) -> ModelMessage:
    if not additions or not isinstance(message, ModelRequest):
        return message
    content: list[UserContent] = [
        each if isinstance(each, str) else BinaryContent(each.data, media_type=each.media_type) for each in additions
    ]
    *parts, last = message.parts
    if isinstance(last, UserPromptPart):
        return replace(message, parts=[*parts, UserPromptPart([sizes.words(last), *content])])
    return replace(message, parts=[*parts, last, UserPromptPart(content)])
