"""The plugins that run in this process. `host` alone changes this, and any thread reads it without a lock."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fusion.plugins.instance import Instance

_by_id: "dict[int, Instance]" = {}


def every() -> "list[Instance]":
    """In the order in which they first started."""
    return list(_by_id.values())


def of(project_id: int) -> "list[Instance]":
    return sorted((each for each in every() if each.project_id == project_id), key=lambda each: each.slug)


def named(project_id: int, slug: str) -> "Instance | None":
    return next((each for each in of(project_id) if each.slug == slug), None)


def with_id(row_id: int) -> "Instance | None":
    return _by_id.get(row_id)


def put(instance: "Instance") -> None:
    old, _by_id[instance.id] = _by_id.get(instance.id), instance
    if old:
        old.forget()


def remove(instance: "Instance") -> None:
    _by_id.pop(instance.id).forget()
