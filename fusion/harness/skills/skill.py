"""One skill, read from its SKILL.md as people save it."""

import re
from dataclasses import dataclass
from posixpath import basename
from typing import Any

import yaml

from fusion.errors import BadInput
from fusion.harness.skills.folders import LARGEST_FILE, Folder, is_shown
from fusion.text import one_line

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
LONGEST_FRONT_MATTER = 20_000
DEEPEST_BRACKETS = 20

_FRONT_MATTER = re.compile(r"\s*---[^\S\n]*\n(.*?)^---[^\S\n]*$(.*)", re.DOTALL | re.MULTILINE)
# People write prose here without quotes, in which YAML would stop at a colon and drop what follows a #.
_BARE_PROSE = re.compile(r"^(description|compatibility|argument-hint):[^\S\n]+(?=[^\s\"'|>])", re.I | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Folder
    only_by_hand: bool
    """Its author does not want a model to choose it."""


def main_file(folder: Folder) -> str | None:
    return next((name for name in folder.entries if name.lower() == "skill.md"), None)


def read(folder: Folder, file: str) -> Skill:
    """Raises BadInput with the cause."""
    found, body = split(file, text_of(folder, file))
    if found is None:
        raise BadInput(f"{file} has no front matter. Begin it with a name and a description between two --- lines.")
    fields = {key.lower(): plain(value) for key, value in found.items() if isinstance(value, str)}
    name, description = fields.get("name") or basename(folder.path), fields.get("description")
    if not description:
        raise BadInput(f"{file} has no description. Add one that says when to use the skill.")
    only_by_hand = fields.get("disable-model-invocation", "").lower() == "true"
    return Skill(
        one_line(name, LONGEST_NAME), one_line(description, LONGEST_DESCRIPTION), body.strip(), folder, only_by_hand
    )


def text_of(folder: Folder, file: str) -> str:
    shown = one_line(file)
    try:
        data = folder.read(file) if is_shown(file) else None
        if data is None:
            raise BadInput(f"{shown} is not a file inside the skill's folder. Hidden files and links out are not read.")
        if len(data) > LARGEST_FILE:
            raise BadInput(f"{shown} is larger than {LARGEST_FILE:,} bytes. Split it into several files.")
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise BadInput(f"{shown} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"{shown} cannot be read: {error.strerror}.") from None


def split(file: str, text: str) -> tuple[dict[str, Any] | None, str]:
    """The front matter, if there is any, and the rest."""
    parts = _FRONT_MATTER.fullmatch(text)
    return (_fields(file, parts[1]), parts[2]) if parts else (None, text)


class _Loader(yaml.BaseLoader):
    """It makes only strings, lists and mappings, so a skill called `no` or `2048` keeps its name."""

    def fetch_flow_collection_start(self, token: type) -> None:
        if self.flow_level == DEEPEST_BRACKETS:  # The scanner's time grows with the square of the depth.
            raise yaml.YAMLError(f"brackets are nested more than {DEEPEST_BRACKETS} deep, which is the limit")
        super().fetch_flow_collection_start(token)


def _fields(file: str, front_matter: str) -> dict[str, Any]:
    if len(front_matter) > LONGEST_FRONT_MATTER:
        raise BadInput(f"{file} has more than {LONGEST_FRONT_MATTER:,} characters of front matter. Shorten it.")
    try:
        found = yaml.load(_BARE_PROSE.sub(r"\1: |\n ", front_matter.expandtabs(2)), _Loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        cause = one_line(getattr(error, "problem", None) or str(error))
        raise BadInput(f"{file} has front matter that is not YAML: {cause}. Put the value in quotes.") from None
    if not isinstance(found, dict):
        raise BadInput(f"{file} has front matter with no fields. Write them as `name: value`, one a line.")
    return found


def plain(value: str) -> str:
    """YAML leaves an emoji that is escaped as in JSON in two halves, which no request could carry."""
    return " ".join(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
