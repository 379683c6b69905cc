"""What the verbs of receivers accept."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fusion.inputs import Input, Words
from fusion.notices.models import Kind
from fusion.text import one_line


def _trimmed(text: str) -> str:
    """What is pasted often ends in a line break."""
    if not (line := text.strip()).isprintable():
        raise ValueError("must be one line, without control characters")
    return line


def _is_long_enough(secret: str) -> str:
    if len(secret) < 16:
        raise ValueError("must have at least 16 characters")
    return secret


Name = Annotated[Words, Field(max_length=60), AfterValidator(one_line)]
Address = Annotated[Words, Field(max_length=4000), AfterValidator(_trimmed)]
SigningSecret = Annotated[str, Field(max_length=500), AfterValidator(_trimmed), AfterValidator(_is_long_enough)]
Events = Annotated[list[Annotated[str, Field(max_length=80)]], Field(max_length=100)]


class ReceiverChanges(Input):
    name: Name | None = None
    address: Address | None = Field(None, description="It is never shown again.")
    secret: SigningSecret | None = Field(None, description="What a webhook is signed with. It is never shown again.")
    events: Events | None = Field(None, description="Topics, and for a webhook also exact kinds of event.")
    project_id: int | str | None = Field(None, description="A project's id, name or path. `null` is all projects.")
    paused: bool | None = None


class NewReceiver(ReceiverChanges):
    kind: Kind = Kind.MESSAGE
    address: Address = Field(description="An Apprise URL, or a webhook's URL. It is never shown again.")
