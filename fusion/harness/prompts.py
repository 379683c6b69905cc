"""Prompts are Jinja files in config/prompts."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fusion.resources import CONFIG


def render(name: str, **values: Any) -> str:
    return _environment().get_template(f"{name}.md").render(values).strip()


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(CONFIG / "prompts")
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True, auto_reload=False
    )
