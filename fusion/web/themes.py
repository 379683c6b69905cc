"""The colour themes of config/themes.toml, as CSS."""

import tomllib
from dataclasses import dataclass, field
from functools import cache

from fusion.resources import CONFIG

DEFAULT = "default"  # Its colours are also in tokens.css, so that it needs no stylesheet of its own.


@dataclass(frozen=True)
class Theme:
    name: str
    label: str
    light: dict[str, str]
    dark: dict[str, str]
    both: dict[str, str] = field(default_factory=dict)

    @property
    def css(self) -> str:
        tokens = {token: f"light-dark({light}, {self.dark[token]})" for token, light in self.light.items()} | self.both
        declarations = " ".join(f"--{token}: {value};" for token, value in tokens.items())
        return f'[data-theme="{self.name}"] {{ {declarations} }}\n'


@cache
def every() -> dict[str, Theme]:
    return {
        name: Theme(name, **{"label": name.replace("-", " ").title(), **given})
        for name, given in tomllib.loads((CONFIG / "themes.toml").read_text("utf-8")).items()
    }
