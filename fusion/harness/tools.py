"""What a tool is. Its arguments are a pydantic model, whose docstring tells the agent what the tool does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from fusion.errors import BadInput
from fusion.inputs import explain
from fusion.text import one_line


class Arguments(BaseModel):
    model_config = ConfigDict(defer_build=True)

    def headline(self) -> str:
        """What the call is about, for the transcript and the card."""
        return ""

    def body(self) -> str:
        """The rest of what a person would want to see of the call."""
        return ""


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    arguments: type[A]
    run: Callable[[A], str]
    """Raises BadInput to tell the agent that the call was wrong."""
    changes_things: bool = False
    """Such a call is never repeated after an interruption, and is followed by a checkpoint."""

    @property
    def description(self) -> str:
        return " ".join(cleandoc(self.arguments.__doc__ or "").split())

    @property
    def schema(self) -> dict[str, Any]:
        return _schema(self.arguments)

    def action(self, arguments: A) -> str:
        return one_line(f"{self.name} {arguments.headline()}", 200)


def parse(tools: Mapping[str, Tool[Any]], name: str, given: str) -> tuple[Tool[Any], Arguments]:
    """A call as an agent made it, with its arguments in JSON. The error is meant for the agent."""
    if not (tool := tools.get(name)):
        raise BadInput(f"There is no tool {name}. There are: {', '.join(tools)}.")
    try:
        return tool, tool.arguments.model_validate_json(given)
    except ValidationError as error:
        raise BadInput(f"{name} was called wrongly. {explain(error)}") from None


class _Terse(GenerateJsonSchema):
    """Titles repeat the names and would be paid for in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def _schema(arguments: type[Arguments]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_Terse)
    return {key: value for key, value in schema.items() if key not in ("title", "description")}
