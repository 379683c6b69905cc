"""What an agent gets: the names of its skills in the prompt, and one tool to load them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.read_tools import MOST_OUTPUT, overview
from fusion.harness.skills.skill import Skill, main_file, text_of
from fusion.harness.tools import Arguments, Tool
from fusion.text import listed, one_line

ROOM_FOR_DESCRIPTIONS = 16_000
MOST_NAMES = 100


class LoadSkill(Arguments):
    """Read a skill's instructions, or another of its files."""

    skill: str
    file: str = Field("", description="Relative to the skill's folder")
    start: int = Field(0, ge=0, description="Where to go on in a long file")

    def headline(self) -> str:
        return f"{self.skill} {self.file}"


def instructions(skills: Sequence[Skill]) -> str:
    room = ROOM_FOR_DESCRIPTIONS // len(skills)
    return prompts.render("skills", skills={each.name: one_line(each.description, room) for each in skills})


def tool(skills: Sequence[Skill]) -> Tool[Any]:
    return Tool("load_skill", LoadSkill, partial(_load, skills))


def _load(skills: Sequence[Skill], call: LoadSkill) -> str:
    skill = next((each for each in skills if each.name.lower() == call.skill.strip().lower()), None)
    if not skill:
        yours = listed([each.name for each in skills], 20)
        raise BadInput(f"The skill {one_line(call.skill)} is missing or disabled. You have {yours}.")
    text = text_of(skill.folder, call.file.removeprefix("./")) if call.file else _with_its_files(skill)
    end = call.start + MOST_OUTPUT
    return (text[call.start : end] or "[No text.]") + (f"\n[Go on with start={end}.]" if len(text) > end else "")


def _with_its_files(skill: Skill) -> str:
    others = [name for name in skill.folder.files() if name != main_file(skill.folder)]
    listing = f"\n\n[Its other files, in {skill.folder.path}:]\n{overview(others, MOST_NAMES)}" if others else ""
    return skill.body + listing
