"""Werkzeug compiles two functions a route for `url_for`, which is most of the cost of making the app."""

from collections.abc import Callable
from functools import cached_property

from werkzeug.routing import Rule


class LazyRule(Rule):
    """Compiles them when its address is first built."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        return lambda rule, /, **values: self._builders[append_unknown](rule, **values)

    @cached_property
    def _builders(self) -> list[Callable[..., tuple[str, str]]]:
        return [Rule._compile_builder(self, append_unknown) for append_unknown in (False, True)]
