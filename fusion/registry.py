"""Things by name: Fusion's own, and those that plugins add for their projects."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

Thing = TypeVar("Thing")


class Registry(Generic[Thing]):
    def __init__(self, own: Mapping[str, Thing] = {}) -> None:
        self._own = own
        self._added: list[tuple[int, Mapping[str, Thing]]] = []

    def of(self, project_id: int | None) -> dict[str, Thing]:
        """With no project, those of every project."""
        added = (things for owner, things in self._added if project_id in (None, owner))
        return {**self._own, **{name: thing for things in added for name, thing in things.items()}}

    def set_added(self, added: Iterable[tuple[int, Mapping[str, Thing]]]) -> None:
        """All at once, so that no reader needs a lock."""
        self._added = list(added)
