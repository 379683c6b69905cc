"""Who an agent is, where a workflow names one. The presets are in config/personas.yaml, and features add others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from fusion.resources import CONFIG


@dataclass(frozen=True)
class Persona:
    title: str
    instructions: str
    model: str = ""


SOURCES: list[Callable[[int, str], Persona | None]] = []
"""Each is given a project's id and a name. They come before the presets."""


def find(project_id: int, name: str) -> Persona | None:
    return next(filter(None, (source(project_id, name) for source in SOURCES)), None) or presets().get(name)


@cache
def presets() -> dict[str, Persona]:
    import yaml

    return {name: Persona(**each) for name, each in yaml.safe_load((CONFIG / "personas.yaml").read_bytes()).items()}
