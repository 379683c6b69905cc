"""What the doors take."""

from pydantic import Field

from fusion.inputs import Input, Query, Words
from fusion.memory.names import LONG_TERM


class WhichMemoryFile(Query):
    file: str = LONG_TERM


class MemorySearch(Query):
    q: str
    limit: int = Field(20, ge=1, le=100)


class ReadVersion(Input):
    version: str | None = Field(None, description="As last read. Without it, whatever the file holds is replaced")


class MemoryContent(ReadVersion):
    content: str = Field(max_length=4_000_000)  # The backend has a quota, and says so with 413.
    file: str = LONG_TERM


class NewMemoryNote(Input):
    text: Words
