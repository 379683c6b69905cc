"""Python types as JSON Schema, with each named shape written once."""

from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

Json = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        """Namesakes are told apart by their modules: `fusion.tasks.media.Kind` is `MediaKind`."""
        *modules, own = name.split(".")
        return super().normalize_name("".join(modules[-1:]).title().replace("_", "") + own)

    def sort(self, value: Json, parent_key: str | None = None) -> Json:
        """Fields stay in the order of their declaration."""
        return value


class Components:
    def __init__(self) -> None:
        self._adapters: list[tuple[int, JsonSchemaMode, TypeAdapter[Any]]] = []
        self._schemas: list[Json] = []

    def of(self, shape: Any, mode: JsonSchemaMode = "serialization") -> Json:
        """Empty until `finish`, since names are settled together. It stays so for a type that says nothing of JSON."""
        self._schemas.append({})
        with suppress(PydanticUserError):
            adapter = TypeAdapter(shape)
            adapter.json_schema(mode=mode)
            self._adapters.append((len(self._schemas) - 1, mode, adapter))
        return self._schemas[-1]

    def finish(self) -> Json:
        """Returns the named shapes."""
        schemas, shared = TypeAdapter.json_schemas(
            self._adapters, ref_template="#/components/schemas/{model}", schema_generator=_Generator
        )
        for (position, _), schema in schemas.items():
            self._schemas[position].update(schema)
        return dict(sorted(shared.get("$defs", {}).items()))

    @staticmethod
    def inline(shape: Any) -> Json:
        """For parameters, which stand alone: a field's enumeration is written out, and null is not offered."""
        schema = TypeAdapter(shape).json_schema(schema_generator=_Generator)
        for field in schema.get("properties", {}).values():
            if len(others := [each for each in field.get("anyOf", ()) if each != {"type": "null"}]) == 1:
                del field["anyOf"]
                field.update(others[0])
            if "$ref" in field:
                field.update(schema["$defs"][field.pop("$ref").rpartition("/")[2]] | field)
            if field.get("default", "") is None:
                del field["default"]
        return schema
