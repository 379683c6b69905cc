"""Who changed what: the events of every area, by run, task, phase, agent and project."""

import re
from collections.abc import Mapping

from peewee import ModelSelect, fn

from fusion.errors import BadInput
from fusion.store import projects
from fusion.store.events import Area, Event
from fusion.text import listed, one_line

# The most telling first: the first one that is given chooses the index.
FILTERS = {
    "run": Event.run,
    "task": Event.subject,
    "area": Event.area,
    "phase": Event.phase,
    "agent": Event.actor,
    "projectId": Event.project_id,
}

Filters = dict[str, str | int]


def parse(given: Mapping[str, str | None]) -> Filters:
    """Other names, and blank values, are passed over."""
    words = {name: value for name in FILTERS if (value := (given.get(name) or "").strip())}
    filters: Filters = {**words}
    if re.fullmatch(r"fn-\d+", words.get("task", ""), re.IGNORECASE):
        filters["task"] = words["task"].upper()
    if "area" in words and words["area"] not in list(Area):
        raise BadInput(f"There is no area {one_line(words['area'], 40)}. There are {listed(list(Area))}.")
    if wanted := words.get("projectId"):  # By id, a removed project's trail can be read too.
        filters["projectId"] = int(wanted) if re.fullmatch("[0-9]{1,9}", wanted) else projects.pick(wanted).id
    return filters


def since(filters: Filters, after: int, limit: int) -> list[Event]:
    """Oldest first."""
    return list(_matching(filters).where(Event.id > after).order_by(Event.id).limit(limit))


def latest(filters: Filters, limit: int, before: int = 0) -> list[Event]:
    """Newest first."""
    query = _matching(filters).order_by(Event.id.desc()).limit(limit)
    return list(query.where(Event.id < before) if before else query)


def _matching(filters: Filters) -> "ModelSelect[Event]":
    query = Event.select()
    for position, name in enumerate(name for name in FILTERS if name in filters):
        # The planner takes all indexes for equally good. COALESCE keeps it off all but the first.
        query = query.where(
            (fn.COALESCE(FILTERS[name], type(filters[name])()) if position else FILTERS[name]) == filters[name]
        )
    return query
