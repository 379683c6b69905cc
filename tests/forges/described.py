"""Holds every exchange of the tests in this folder against a provider's published API description.

The scripted forges answer with just the fields that Fusion reads. So each of those, like each parameter that Fusion
sends, must be declared, with that type and value. Fields that a description requires and Fusion never reads are not
missed.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click
import yaml

TYPES = {dict: "object", list: "array", str: "string", int: "integer", bool: "boolean", float: "number"}


class Description:
    """OpenAPI 2 or 3."""

    def __init__(self, path):
        text = path.read_bytes()
        self.data = json.loads(text) if path.suffix == ".json" else yaml.load(text, yaml.CSafeLoader)
        named = sorted(self.data["paths"], key=lambda each: each.count("{"))
        self.paths = {each: re.compile(re.sub(r"\\{.*?\\}", "[^/]+", re.escape(each))) for each in named}

    def operation(self, method, path):
        for name, pattern in self.paths.items():
            if method in self.data["paths"][name] and any(map(pattern.fullmatch, (path, f"/api/v4{path}"))):
                return name, self.data["paths"][name][method]
        return re.sub(r"/\d+", "/N", path), None

    def differences(self, operation, exchange):
        parameters = {each["name"]: each for each in map(self._followed, operation.get("parameters", ()))}
        for name, value in exchange["query"].items():
            if not (known := parameters.get(name)):
                yield f"?{name} is not declared"
            else:
                yield from self._compare(
                    int(value) if value.isdigit() else value, known.get("schema", known), f"?{name}"
                )
        if exchange["body"]:
            in_body = (each for each in parameters.values() if each["in"] == "body")
            schema = self._schema(operation.get("requestBody") or next(in_body, {}))
            yield from self._compare(exchange["body"], schema, "request")
            required = self._followed(schema).get("required", ())
            yield from (f"request.{name} is required" for name in required if name not in exchange["body"])
        if (reply := exchange["reply"]) is not None:
            answers = (each for status, each in operation["responses"].items() if str(status).startswith("2"))
            schema = self._followed(self._schema(next(answers)))
            # GitLab describes most lists by their item.
            for each in reply if isinstance(reply, list) and schema.get("type") != "array" else [reply]:
                yield from self._compare(each, schema, "reply")

    def _compare(self, value, schema, where):
        schema = self._followed(schema)
        choices = schema.get("oneOf") or schema.get("anyOf")
        if choices and value is not None and not schema.get("properties"):
            yield from min((list(self._compare(value, each, where)) for each in choices), key=len)
        elif value is None:
            if "openapi" in self.data and not schema.get("nullable"):  # Version 2 cannot say so.
                yield f"{where} cannot be null"
        elif (kind := TYPES[type(value)]) != schema.get("type", kind):
            yield f"{where} is {kind}, and is described as {schema['type']}"
        elif value not in schema.get("enum", [value]):
            yield f"{where} cannot be {value}"
        elif kind == "array":
            for each in value:
                yield from self._compare(each, schema.get("items", {}), where)
        elif kind == "object":
            for name, each in value.items():
                if known := schema.get("properties", {}).get(name):
                    yield from self._compare(each, known, f"{where}.{name}")
                else:
                    yield f"{where}.{name} is not declared"

    def _schema(self, part):
        part = self._followed(part)
        return next(iter(part["content"].values()))["schema"] if part.get("content") else part.get("schema", {})

    def _followed(self, part):
        if "$ref" in part:
            found = self.data
            for name in part["$ref"].split("/")[1:]:
                found = found[name]
            return self._followed(found)
        if parts := [self._followed(each) for each in part.get("allOf", ())]:
            properties = {name: known for each in parts for name, known in each.get("properties", {}).items()}
            return {**parts[0], **part, "allOf": (), "properties": properties}
        return part


def exchanges():
    with tempfile.NamedTemporaryFile("r") as record:
        words = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).parent)]
        subprocess.run(words, env={**os.environ, "FORGE_EXCHANGES": record.name}, check=True)
        return [json.loads(line) for line in dict.fromkeys(record)]


def report(path, recorded):
    """Returns whether nothing differs."""
    description, seen, found = Description(path), Counter(), set()
    provider = "gitlab" if "gitlab" in description.data["info"]["title"].lower() else "github"
    for exchange in (each for each in recorded if each["provider"] == provider):
        name, operation = description.operation(exchange["method"], exchange["path"])
        seen[name := f"{exchange['method'].upper()} {name}"] += 1
        differences = description.differences(operation, exchange) if operation else ["it is not described"]
        found.update(f"  {name}: {each}" for each in differences)
    print(
        f"{path.name}: {seen.total()} exchanges, {len(seen)} operations, {len(found)} differences",
        *sorted(found),
        sep="\n",
    )
    return bool(seen) and not found


@click.command(help=__doc__)
@click.argument("descriptions", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(descriptions):
    recorded = exchanges()
    sys.exit(False in [report(path, recorded) for path in descriptions])


if __name__ == "__main__":
    main()
