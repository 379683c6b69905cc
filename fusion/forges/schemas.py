"""What the verbs accept, from any door."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fusion.forges import tokens
from fusion.inputs import Input, Query

MOST_AT_ONCE = 50


def _like(pattern: str, otherwise: str) -> AfterValidator:
    def check(given: str) -> str:
        if (text := given.strip()) and not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(otherwise)
        return text

    return AfterValidator(check)


Short = Annotated[str, Field(max_length=1000)]
_NAME = r"(?!\.\.?(/|$))[\w.-]+"
_ADDRESS = rf"https?://(\w[\w.-]*|\[[\da-fA-F:]+\])(:\d{{1,5}})?(/{_NAME})*/?"


class Connect(Input):
    """What is left out stays as it is, or is worked out from the git remote."""

    provider: Literal["", "github", "gitlab"] = ""
    url: Annotated[Short, _like(_ADDRESS, "must be an address such as https://github.com")] = ""
    repository: Annotated[Short, _like(rf"{_NAME}(/{_NAME})+", "must be written owner/name")] = ""
    remote: Annotated[Short, _like(r"\w[\w./-]*", "must be the name of a git remote")] = ""
    token: Annotated[Short, _like(tokens.SHAPE, "must have no spaces or accents")] = ""


class Watch(Input):
    """An empty label turns it off."""

    label: Annotated[str, Field(max_length=255), _like(r"[^,\x00-\x1f]+", "must be one label, with no comma")]
    trusted: bool = False


class Import(Input):
    numbers: Annotated[list[Annotated[int, Field(ge=1, le=2**31 - 1)]], Field(min_length=1, max_length=MOST_AT_ONCE)]
    start: Annotated[bool, Field(description="Start them without waiting for a person")] = False


class Search(Query):
    q: Annotated[str, Field(max_length=200)] = ""
