"""Agents to start from: those of config/agents.yaml, and the personas that workflows can name."""

from functools import cache
from typing import Any

from fusion.errors import BadInput
from fusion.harness import personas
from fusion.resources import CONFIG
from fusion.text import listed, one_line


@cache
def every() -> dict[str, dict[str, Any]]:
    """Each as some of an agent's fields."""
    import yaml

    found: dict[str, dict[str, Any]] = yaml.safe_load((CONFIG / "agents.yaml").read_bytes())
    for key, persona in personas.presets().items():
        seed = {"name": persona.title, "role": persona.title.lower(), "instructions": persona.instructions}
        found[key] = seed | found.get(key, {})
    return found


def named(name: str) -> dict[str, Any]:
    if name.lower() not in every():
        raise BadInput(f"There is no preset {one_line(name)}. There are {listed(list(every()), 20)}.", "UNKNOWN_PRESET")
    return every()[name.lower()]
