"""plugin.toml, which says what a plugin is without running any of it."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from fusion.errors import BadInput
from fusion.inputs import Input, explain

FILE = "plugin.toml"
LARGEST = 100_000
_TAKEN = ("builtin", "custom")  # A workflow's id begins with its plugin's.


def _is_an_id(text: str) -> str:
    words = text.split("-")
    if not (len(text) <= 30 and text[:1].isalpha() and all(each.isalnum() for each in words)) or not text.isascii():
        raise ValueError("must be up to 30 letters, digits and dashes, and start with a letter")
    if text.lower() in _TAKEN:
        raise ValueError("is one that Fusion uses itself")
    return text.lower()


Id = Annotated[str, AfterValidator(_is_an_id)]
Line = Annotated[str, Field(min_length=1, max_length=80)]
Key = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


class Setting(Input):
    type: Literal["string", "text", "number", "integer", "boolean", "choice", "secret"] = "string"
    label: Line | None = None
    help: Annotated[str, Field(max_length=500)] = ""
    default: Any = None
    required: bool = False
    choices: Annotated[list[Line], Field(max_length=100)] = Field(default_factory=list)
    minimum: float | None = None
    maximum: float | None = None
    pattern: Annotated[str, Field(max_length=500)] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("must have choices if its type is choice, and none otherwise")
        if self.type == "secret" and self.default is not None:
            raise ValueError("is a secret, so it can have no default")
        try:
            adapter = self._adapter()
        except Exception:  # pydantic's own SchemaError is not public.
            raise ValueError("has a pattern that is no regular expression") from None
        try:
            self.default = None if self.default is None else adapter.validate_python(self.default)
        except ValidationError as error:
            raise ValueError(f"has a wrong default. {explain(error, 'It')}") from None
        return self

    @property
    def unset(self) -> Any:
        """What the plugin gets while the user has given nothing."""
        empty = {"boolean": False, "number": None, "integer": None}.get(self.type, "")
        return empty if self.default is None else self.default

    def checked(self, key: str, value: object) -> Any:
        try:
            return self._adapter().validate_python(value)
        except ValidationError as error:
            raise BadInput(explain(error, key), "BAD_SETTING") from None

    def _adapter(self) -> TypeAdapter[Any]:
        text = Annotated[str, Field(max_length=100_000 if self.type == "text" else 2000, pattern=self.pattern)]
        bounds = Field(ge=self.minimum, le=self.maximum)
        types: dict[str, Any] = {"boolean": bool, "integer": Annotated[int, bounds], "number": Annotated[float, bounds]}
        declared: Any = Literal[tuple(self.choices)] if self.choices else types.get(self.type, text)
        return TypeAdapter(declared, config=ConfigDict(allow_inf_nan=False))


class Manifest(Input):
    id: Id
    name: Line
    version: Annotated[str, Field(min_length=1, max_length=40)]
    description: Annotated[str, Field(max_length=500)] = ""
    dependencies: Annotated[list[Id], Field(max_length=50)] = Field(default_factory=list)
    settings: Annotated[dict[Key, Setting], Field(max_length=100)] = Field(default_factory=dict)


def read(folder: Path) -> Manifest:
    try:
        with (folder / FILE).open("rb") as file:
            content = file.read(LARGEST + 1)
        if len(content) > LARGEST:
            raise BadInput(f"It can be {LARGEST:,} bytes at most.")
        return Manifest.parse(tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        advice = "`fusion plugin create NAME` makes a plugin."
        raise BadInput(f"Cannot read {folder / FILE}: {error.strerror}. {advice}", "BAD_MANIFEST") from None
    except UnicodeDecodeError:
        raise BadInput(f"{FILE} is not UTF-8 text. Save it as UTF-8.", "BAD_MANIFEST") from None
    except (ValueError, RecursionError, BadInput) as error:
        raise BadInput(f"{FILE} is wrong. {str(error).rstrip('.')}.", "BAD_MANIFEST") from None
