"""`${NAME}` in a server's settings, filled from Fusion's environment so that no key has to be stored."""

import os
import re
from collections.abc import Mapping

from fusion.errors import BadInput

SHORTEST_SECRET = 8  # Hiding a value such as `1` or `true` would only garble the text.

_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class Variables:
    def __init__(self) -> None:
        self._used: dict[str, str] = {}

    def fill(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def fill_all(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: self.fill(value) for name, value in values.items()}

    def hide(self, text: str) -> str:
        """A server may repeat its key, in an error above all, and what it says goes to a model and a transcript."""
        for name, value in sorted(self._used.items(), key=lambda pair: -len(pair[1])):
            if len(value) >= SHORTEST_SECRET:
                text = text.replace(value, f"${{{name}}}")
        return text

    def _value(self, reference: re.Match[str]) -> str:
        name, default = reference[1], reference[2]
        if value := os.environ.get(name, "").strip():
            self._used[name] = value
        elif default is None:
            raise BadInput(f"{name} is not set. Set it in Fusion's environment, and restart Fusion.")
        return value or default
