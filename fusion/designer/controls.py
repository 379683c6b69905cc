"""What a declared field takes. The editor's forms, the reference of kinds and the reading of files follow from it."""

import json
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, Literal, get_type_hints

from pydantic import TypeAdapter

from fusion.designer import syntax
from fusion.workflow.kinds import KINDS

Type = Literal["text", "boolean", "integer", "number", "list", "json"]
_TYPES: dict[str, Type] = {"string": "text", "boolean": "boolean", "integer": "integer", "number": "number"}


@dataclass(frozen=True)
class Control:
    name: str
    type: Type
    help: str = ""
    required: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()
    longest: int = 0
    is_command: bool = False
    adapter: TypeAdapter[Any] | None = field(default=None, compare=False)

    def fit(self, written: Any) -> Any:
        """As the field's type. What cannot be stays as it was written, for validation to name."""
        plain = syntax.as_json(written)
        if self.adapter:
            with suppress(ValueError):
                self.adapter.validate_json(json.dumps(plain), strict=True)
                return plain
            with suppress(ValueError):
                if plain is not None:
                    return self.adapter.dump_python(self.adapter.validate_python(written), mode="json")
        return plain

    def text(self, value: Any) -> str:
        """As a form shows it."""
        if value is None:
            return ""
        if self.type == "list" and isinstance(value, list | tuple):
            return "\n".join(map(str, value))
        return value if isinstance(value, str) and self.type != "json" else json.dumps(value, ensure_ascii=False)

    def read(self, text: str) -> Any:
        """From a form. Blank is None."""
        if not text.strip():
            return None
        if self.type == "list":
            return self.fit([line.strip() for line in text.splitlines() if line.strip()])
        return self.fit(syntax.parse(text) if self.type == "json" else text.strip())


def of_kind(kind: str) -> dict[str, Control]:
    declared: type | None = KINDS[kind].options if kind in KINDS else None
    return of(declared) if declared else {}


@cache
def of(declared: type) -> dict[str, Control]:
    hints, found = get_type_hints(declared, include_extras=True), {}
    for each in fields(declared):
        adapter = TypeAdapter(hints[each.name])
        schema = adapter.json_schema()
        if len(others := [one for one in schema.get("anyOf", ()) if one != {"type": "null"}]) == 1:
            schema = others[0]
        is_list = schema.get("items", {}).get("type") == "string"
        found[each.name] = Control(
            each.name,
            "list" if is_list else _TYPES.get(schema.get("type", ""), "json"),
            each.metadata.get("help", ""),
            required=each.default is MISSING and each.default_factory is MISSING,
            default=None if each.default is MISSING else json.loads(json.dumps(each.default)),
            choices=tuple(map(str, schema.get("enum", ()))),
            longest=schema.get("maxLength", 0),
            is_command=each.metadata.get("is_command", False),
            adapter=adapter,
        )
    return found
