"""The documents of a package, found by their names and read from their front matter."""

import posixpath
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from fusion.agents.roster import slug_of
from fusion.companies.bundles import Files
from fusion.errors import BadInput
from fusion.harness.skills import skill
from fusion.harness.skills.folders import InMemory
from fusion.text import listed, one_line, printable

SCHEMA = "agentcompanies/v1"
REFERENCES = "references/"


class Kind(StrEnum):
    """In the order in which they are imported."""

    COMPANY = "company"
    SKILL = "skill"
    AGENT = "agent"
    TEAM = "team"
    PROJECT = "project"
    TASK = "task"

    @property
    def file(self) -> str:
        return "AGENTS.md" if self is Kind.AGENT else f"{self.upper()}.md"


_BY_FILE = {kind.file.lower(): kind for kind in Kind}


@dataclass(eq=False)
class Document:
    kind: Kind
    path: str
    fields: dict[str, Any] = field(default_factory=dict)
    body: str = ""
    problem: str = ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def called(self) -> str:
        """By its place."""
        name = posixpath.basename(self.path)
        return posixpath.basename(self.folder) if name.lower() in _BY_FILE else name[:-3]

    @property
    def name(self) -> str:
        return one_line(self.text("name") or self.called, 100)

    @property
    def slug(self) -> str:
        placed = self.called if self.path.count("/") > 1 and self.kind is not Kind.SKILL else ""
        return slug_of(self.text("slug") or placed or self.name)

    def get(self, key: str) -> Any:
        """In any letter case, and with or without a dash or an underscore."""
        found = (value for name, value in self.fields.items() if name.replace("_", "").replace("-", "").lower() == key)
        return next(found, None)

    def text(self, key: str) -> str:
        value = self.get(key)
        return skill.plain(value) if isinstance(value, str) and value.lower() not in ("null", "~") else ""

    def texts(self, key: str) -> list[str]:
        """A list, or words with commas between."""
        given = value if isinstance(value := self.get(key), list) else self.text(key).split(",")
        return [skill.plain(each) for each in given if isinstance(each, str) and each.strip()]

    def within(self, *keys: str) -> Any:
        value = self.get(keys[0])
        for key in keys[1:]:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def place_of(self, reference: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, reference))


@dataclass(frozen=True)
class Package:
    files: Files
    root: str  # Empty, or with a slash at its end.
    documents: list[Document]

    def of(self, kind: Kind) -> list[Document]:
        return [each for each in self.documents if each.kind is kind]

    def under(self, prefix: str) -> Files:
        return {path.removeprefix(prefix): data for path, data in self.files.items() if path.startswith(prefix)}


def read(files: Files) -> Package:
    kinds = {path: kind for path in files if (kind := _BY_FILE.get(posixpath.basename(path).lower()))}
    if len(files) == 1 and not kinds and (only := next(iter(files))).lower().endswith(".md"):
        kinds = {only: Kind.AGENT}
    root = _root([path for path, kind in kinds.items() if kind is Kind.COMPANY])
    skills = tuple(path[: -len(Kind.SKILL.file)] for path, kind in kinds.items() if kind is Kind.SKILL)
    documents = [
        parse(kind, path, files)
        for path, kind in sorted(kinds.items())
        if path.startswith(root) and not path.startswith(root + REFERENCES)
        if kind is Kind.SKILL or not path.startswith(skills)  # A skill's own files may have any names.
    ]
    if not documents:
        raise BadInput(f"It holds no {listed([kind.file for kind in Kind], 6).replace(' and ', ' or ')}.", "NO_PACKAGE")
    for each in (each for each in documents if each.kind is Kind.COMPANY):
        if each.problem or not (schema := each.text("schema") or SCHEMA).lower().startswith(SCHEMA):
            raise BadInput(each.problem or f"{each.path} has the schema {one_line(schema)}. Fusion reads {SCHEMA}.")
        documents = [other for other in documents if other is each or other.folder != each.folder]
    return Package(files, root, documents)


def parse(kind: Kind, path: str, files: Files) -> Document:
    try:
        fields, body = skill.split(path, skill.text_of(InMemory("", files), path))
        if not (fields or body.strip()):
            raise BadInput(f"{path} is empty.")
        if fields is None and body.lstrip().startswith("---"):
            raise BadInput(f"{path} has front matter that does not end. Close it with a line of three dashes.")
    except BadInput as problem:
        return Document(kind, path, problem=str(problem))
    return Document(kind, path, fields or {}, printable(body).strip())


def _root(companies: list[str]) -> str:
    highest = [path for path in companies if path.count("/") == min(each.count("/") for each in companies)]
    if highest[1:]:
        named = listed(sorted(map(posixpath.dirname, highest)))
        raise BadInput(f"It holds several companies: {named}. Import one of them.", "SEVERAL_COMPANIES")
    return highest[0][: -len(Kind.COMPANY.file)] if highest else ""
